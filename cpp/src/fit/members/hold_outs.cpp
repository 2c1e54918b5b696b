#include "fit/members/hold_outs.hpp"

#include "fit/defaults.hpp"

namespace lindep {
namespace {

// A row whose whole class is left out with it could only be scored as wrong. It is not scored.
void skip_lone_classes(HoldOuts& sets, const Samples& samples) {
  Indices outside(samples.n_classes);
  for (const Index label : samples.labels) ++outside[label];
  std::vector<bool> is_scored = sets.is_scored;
  std::vector<bool> has_scores(samples.n_classes);
  for (Index s = 0; s < sets.n_sets(); ++s) {
    for (const Index j : sets.set(s)) --outside[samples.labels[j]];
    for (Index e = sets.starts[s]; e < sets.starts[s + 1]; ++e) {
      const Index label = samples.labels[sets.samples[e]];
      is_scored[e] = is_scored[e] && outside[label] > 0;
      if (is_scored[e]) has_scores[label] = true;
    }
    for (const Index j : sets.set(s)) ++outside[samples.labels[j]];
  }
  const auto n_classes = std::count(has_scores.begin(), has_scores.end(), true);
  require(n_classes > 0, "no row can be held out while its class stays in training: a class ",
          "needs two rows, in different groups if there are groups, and cv must hold out rows");
  sets.is_scored = std::move(is_scored);
}

HoldOuts hold_out_folds(std::span<const Split> splits, const Samples& samples, Index n_rows) {
  enum class Role : std::uint8_t { unused, train, test };
  HoldOuts sets;
  for (const Split& split : splits) {
    std::vector<Role> roles(n_rows);
    for (const Index row : split.train) roles.at(row) = Role::train;
    for (const Index row : split.test) roles.at(row) = Role::test;
    for (std::int32_t j = 0; j < samples.size(); ++j) {
      if (roles[samples.rows[j]] == Role::train) continue;
      sets.samples.push_back(j);
      sets.is_scored.push_back(roles[samples.rows[j]] == Role::test);
    }
    if (ssize(sets.samples) > sets.starts.back()) sets.starts.push_back(ssize(sets.samples));
  }
  return sets;
}

HoldOuts hold_out_related(const RelatedRows& related, const Samples& samples) {
  const Index n = samples.size();
  Indices roots(n),
      root_of_set(related.sets.size(), -1);  // Each set comes where its first sample does.
  for (std::int32_t j = 0; j < n; ++j) {
    std::int32_t& root = root_of_set[related.sets[samples.rows[j]]];
    roots[j] = root = root < 0 ? j : root;
  }
  HoldOuts sets{up_to(n), {0}, std::vector<bool>(n, true)};
  std::ranges::stable_sort(sets.samples, {}, [&](Index j) { return roots[j]; });
  for (Index e = 1; e <= n; ++e) {
    if (e == n || roots[sets.samples[e]] != roots[sets.samples[e - 1]]) sets.starts.push_back(e);
  }
  return sets;
}

}  // namespace

HoldOuts HoldOuts::among_first(Index n) const {
  HoldOuts some;
  for (Index s = 0; s < n_sets(); ++s) {
    for (Index e = starts[s]; e < starts[s + 1]; ++e) {
      if (samples[e] >= n) continue;
      some.samples.push_back(samples[e]);
      some.is_scored.push_back(is_scored[e]);
    }
    if (ssize(some.samples) > some.starts.back()) some.starts.push_back(ssize(some.samples));
  }
  return some;
}

HoldOuts hold_out(const Part& part, const Samples& samples) {
  HoldOuts sets = part.data.splits.empty()
                      ? hold_out_related(part.related, samples)
                      : hold_out_folds(part.data.splits, samples, part.data.x.rows);
  skip_lone_classes(sets, samples);
  return sets;
}

HoldOuts hold_out_in_folds(const Part& part, const Samples& samples) {
  if (!part.data.splits.empty()) return hold_out(part, samples);
  return hold_out_folds(part.related.folds(samples, defaults::kFolds), samples, part.data.x.rows);
}

bool holds_out_only_whole_classes(std::span<const Split> splits, const Samples& samples) {
  return std::ranges::none_of(splits, [&](const Split& split) {
    const Vector totals = samples.in_rows(split.train).class_totals();
    return std::ranges::any_of(samples.in_rows(split.test).labels,
                               [&](Index l) { return totals[l] > 0; });
  });
}

}  // namespace lindep
