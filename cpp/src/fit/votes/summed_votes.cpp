#include "fit/votes/summed_votes.hpp"

#include "fit/defaults.hpp"
#include "fit/plan/features.hpp"

namespace lindep {
namespace {

Vector costs_without(const Indices& units, const Samples& samples, Values all_costs) {
  Indices last_unit(samples.n_classes, -1);
  std::vector<bool> has_two(samples.n_classes);
  for (Index j = 0; j < samples.size(); ++j) {
    const Index before = std::exchange(last_unit[samples.labels[j]], units[j]);
    if (before >= 0 && before != units[j]) has_two[samples.labels[j]] = true;
  }
  Vector costs(samples.size());
  for (Index j = 0; j < samples.size(); ++j)
    costs[j] = has_two[samples.labels[j]] ? all_costs[j] : 0;
  return costs;
}

}  // namespace

LeavingOut::LeavingOut(const Part& part, const Samples& samples, Values all_costs) {
  const bool has_groups =
      !part.data.groups.empty() && part.related.n_sets < part.data.samples.size();
  const auto splits = has_groups || has_many_relatives(part)
                          ? part.related.folds(samples, defaults::kFolds)
                          : std::vector<Split>();
  for (std::int32_t f = 0; f < ssize(splits); ++f) {
    folds.resize(samples.size(), static_cast<std::int32_t>(splits.size()));
    for (const Index j : indices_among(splits[f].test, samples.rows)) folds[j] = f;
  }
  if (!folds.empty()) {
    costs = costs_without(folds, samples, all_costs);
    if (std::ranges::max(costs) > 0) return;
  }
  folds.clear();
  costs = costs_without(up_to(samples.size()), samples, all_costs);
  has_rows = std::ranges::max(costs) > 0;
  if (!has_rows) costs.assign(all_costs.begin(), all_costs.end());
}

SummedVotes::SummedVotes(const Part& part, const Samples& samples, std::span<const Indices> views,
                         const FusionOptions& options, bool tries_sizes, Team& team)
    : leaving(part, samples, Fuser(samples, options).costs()),
      stacking(samples, leaving.costs, Fuser(samples, options).log_priors()) {
  FilledCells filled(part.data.x, samples, views, part.data.first_sum());
  const auto try_with = [&](Vector thresholds) {
    try_votes(
        std::make_unique<LeftOutVotes>(filled, samples, leaving.folds, std::move(thresholds), team),
        options.link, team);
  };
  try_with({});
  if (team.out_of_time() || !rule("votes by size") || !tries_sizes) return;
  // The sums know no sizes, so those must win with the sample alone.
  if (part.data.n_summed > 0) filled = {part.data.x, samples, views, part.data.x.rows};
  if (Vector thresholds = filled.thresholds(); !thresholds.empty()) try_with(std::move(thresholds));
}

void SummedVotes::try_votes(std::unique_ptr<LeftOutVotes> tried, std::optional<Link> link,
                            Team& team) {
  const Positions rows = stacking.rows();
  const Index row_size = ssize(tried->factors) * tried->shape().n_classes;
  Vector lines(rows.size() * row_size);
  team.run_blocks(ssize(rows), SparseScores::kBlock,
                  tried->shape().operations * static_cast<double>(rows.size()),
                  [&](Index begin, Index end, int) {
                    tried->sums_by_factor(rows.subspan(begin, end - begin),
                                          &lines[begin * row_size]);
                  });
  const std::vector<Vector> sets = stacking.split(lines);
  std::vector<std::optional<double>> fixed(sets.size());
  for (Index m = 0; m < ssize(sets); ++m) {
    if (link == (m % 2 == 0 ? Link::log : Link::linear)) fixed[m] = tried->factors[m] = 0;
  }
  LogLossFit own =
      leaving.has_rows ? stacking.fit(sets, fixed, team) : LogLossFit{tried->factors, {}};
  if (votes && !(own.loss < (1 - defaults::kGainWorthItsCost) * fit.loss)) return;
  votes = std::move(tried);
  fit = std::move(own);
  // Votes that look useless keep their plain sum, so that the priors do not decide every label.
  if (std::ranges::max(fit.weights) > 0) votes->factors = fit.weights;
  sums.assign(sets[0].size(), 0);
  for (Index m = 0; m < ssize(sets); ++m)
    add_scaled(votes->factors[m], sets[m].data(), sums.data(), ssize(sums));
}

VoteMembers::Member SummedVotes::member() const {
  const Values priors = stacking.outcomes().log_priors;
  VoteMembers::Member member{.votes = votes->weighted({}),
                             .intercepts{priors.begin(), priors.end()}};
  add_scaled(1, fit.offsets.data(), member.intercepts.data(), ssize(fit.offsets));
  return member;
}

}  // namespace lindep
