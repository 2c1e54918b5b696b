#include "model/votes/votes.hpp"

#include <cfloat>

#include "model/members/members.hpp"

namespace lindep {
namespace {

// Calls `body(x, row, arena)` on every row, with `x` stored by rows.
template <class Body>
void for_each_voting_row(const MatrixView& given, Team& team, const Body& body) {
  const Arena::Scope scope(team.arena(0));
  const MatrixView x = by_rows(given, team.arena(0));
  team.run_blocks(x.rows, 64, 20 * static_cast<double>(n_stored(x)),
                  [&](Index begin, Index end, int worker) {
                    for (Index i = begin; i < end; ++i) body(x, i, team.arena(worker));
                  });
}

class WeightedVotes final : public WeightedSum {
 public:
  WeightedVotes(const Votes& votes, Vector factors) : votes_(votes), factors_(std::move(factors)) {}

  void add(const Input& input, double* out, Team& team) const override {
    const Index n = votes_.n_classes;
    for_each_voting_row(input.x, team, [&](const MatrixView& x, Index i, Arena& arena) {
      const Arena::Scope scope(arena);
      auto* line = arena.zeros<double>(n);
      votes_.add_row(x, i, line, arena);
      for (Index l = 0; l < n; ++l) out[i * n + l] += factors_[l] * line[l];
    });
  }

 private:
  const Votes& votes_;
  Vector factors_;
};

}  // namespace

std::uint32_t Votes::WeightScale::code(double weight) const {
  const double position = largest > least ? (weight - least) / (largest - least) : 0;
  return static_cast<std::uint32_t>(std::rint(std::clamp(position, 0.0, 1.0) * kSteps));
}

void Votes::add_row(const MatrixView& x, Index row, double* line, Arena& arena) const {
  vectorized([&]() LINDEP_INLINE {
    for_each_cell(x, row, arena,
                  [&](Index k, double value, double factor) { add(k, value, factor, line); });
  });
}

std::unique_ptr<WeightedSum> Votes::weighted(Vector factors) const {
  return std::make_unique<WeightedVotes>(*this, std::move(factors));
}

void Votes::write_scores(const Input& input, double* out, Team& team) const {
  std::fill_n(out, input.x.rows * n_classes, 0.0);
  WeightedVotes(*this, Vector(n_classes, 1.0)).add(input, out, team);
}

void Votes::write_probabilities(const Input& input, double* out, Team& team) const {
  write_scores(input, out, team);
  const Vector priors(n_classes, 1 / static_cast<double>(n_classes));
  for (Index i = 0; i < input.x.rows; ++i) to_probabilities(priors, 1, out + i * n_classes);
}

void Votes::share_out(const Input& input, const Terms& part, Team& team) const {
  std::vector<std::pair<std::int32_t, std::int32_t>> holders;  // A column, and a view that has it.
  for (std::int32_t v = 0; v < ssize(part.views) && ssize(part.views) > 1; ++v) {
    for (const std::int32_t k : part.views[v]) holders.emplace_back(k, v);
  }
  if (!std::ranges::is_sorted(holders)) std::ranges::sort(holders);
  const Index n_owners = part.views.empty() ? n_columns() : ssize(part.views);
  for_each_voting_row(input.x, team, [&](const MatrixView& x, Index i, Arena& arena) {
    const Arena::Scope scope(arena);
    auto* line = arena.zeros<double>(n_classes);
    const auto give = [&](Index owner, Index k, double value, double factor) {
      add(k, value, factor, line);
      for (const Index l : std::span(classes).subspan(starts[k], starts[k + 1] - starts[k]))
        part.sums[(i * n_owners + owner) * n_classes + l] +=
            part.factors[l] * std::exchange(line[l], 0);
    };
    for_each_cell(x, i, arena, [&](Index k, double value, double factor) {
      if (holders.empty()) return give(part.views.empty() ? k : 0, k, value, factor);
      const auto [begin, end] = std::equal_range(holders.begin(), holders.end(), std::pair(k, 0),
                                                 [](auto a, auto b) { return a.first < b.first; });
      for (auto each = begin; each != end; ++each)
        give(each->second, k, value, factor / static_cast<double>(end - begin));
    });
  });
}

void Votes::write_votes(format::Writer& out) const {
  std::vector<std::uint16_t> sizes(n_columns());
  for (Index k = 0; k < n_columns(); ++k)
    sizes[k] = static_cast<std::uint16_t>(starts[k + 1] - starts[k]);
  out.list(sizes);
  out.list(views);
  out.list(thresholds);
  out.array(classes);
  out.array(votes);
}

void Votes::write(format::Writer& out) const {
  write_votes(out);
  out.choice(link ? static_cast<int>(*link) : 2);
  out.array(Vector{scale.least, scale.largest});
  out.array(weights);
  out.array(unseen_weights);
}

void Votes::read_votes(format::Reader& in, Index classes_in_all) {
  using format::expect;
  const auto most = static_cast<double>(n_classes = classes_in_all);
  Index n_pairs = 0;
  for (const Index count : in.list<std::uint16_t>(0, most, "a column's number of classes")) {
    expect((n_pairs += count) <= INT32_MAX, "there are too many votes");
    starts.push_back(static_cast<std::int32_t>(n_pairs));
  }
  views = in.list<std::uint16_t>(0, UINT16_MAX, "a column's view");
  thresholds = in.list(-HUGE_VAL, HUGE_VAL, "a threshold");
  for (const Index n : {ssize(views), ssize(thresholds)})
    expect(n == 0 || n == n_columns(), "there are ", n, " values for ", n_columns(), " columns");
  if (!views.empty()) n_views = std::ranges::max(views) + 1;
  classes = in.within<std::uint16_t>(n_pairs, 0, most - 1, "a vote's class");
  votes = in.within<float>(thresholds.empty() ? n_pairs : 2 * n_pairs, -FLT_MAX, FLT_MAX, "a vote");
}

std::shared_ptr<const Sources> Votes::read(format::Reader& in, format::Size size, Link /*link*/) {
  const auto set = std::make_shared<Votes>();
  set->read_votes(in, size.n_classes);
  if (const int code = in.choice(2, "the link of the votes"); code < 2)
    set->link = static_cast<Link>(code);
  const Vector bounds = in.within(2, -DBL_MAX, DBL_MAX, "a weight");
  set->scale = {bounds[0], bounds[1]};
  set->weights = in.array<std::uint32_t>(ssize(set->classes));
  set->unseen_weights = in.within(size.n_classes, -DBL_MAX, DBL_MAX, "a weight");
  return set;
}

}  // namespace lindep
