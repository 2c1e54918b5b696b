// LFDM's sum. The LP moves weight away from a feature that a better one makes needless. So the more
// of the importance a row lacks, the further its weights move back to the sum rule's. They also
// grow, since fewer features repeat each other less.
#include <mutex>

#include "model/fused_sum.hpp"
#include "model/gaps.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

class FusedFeatures final : public FusedSum {
 public:
  explicit FusedFeatures(const FittedModel& model)
      : sources_(model.fusion.sources),
        intercepts_(model.fusion.intercepts()),
        fallback_(model.fusion.fallback),
        importances_(importances_read(model)) {
    const Fusion& fusion = model.fusion;
    for (Index first = 0; const auto& sources : sources_) {
      sums_.push_back(sources->weighted(fusion.factors(first, sources->size(), line_width(n()))));
      first += sources->size();
    }
  }

  void write(const Input& input, double* out, Team& team) const override {
    for (Index i = 0; i < input.x.rows; ++i) std::ranges::copy(intercepts_, out + i * n());
    for (const auto& sum : sums_) sum->add(input, out, team);
    if (fallback_.weight == 0 || !has_gaps(input.x)) return;
    const Arena::Scope scope(team.arena(0));
    const Input all{by_rows(input.x, team.arena(0))};
    constexpr Index kRows = 1024;
    auto* shares = team.arena(0).take<double>(std::min(all.x.rows, kRows));
    auto* plain = team.arena(0).take<double>(std::min(all.x.rows, kRows) * n());
    for (Index first = 0; first < all.x.rows; first += kRows) {
      const Index count = std::min(kRows, all.x.rows - first);
      for (Index i = 0; i < count; ++i) shares[i] = lacking(all.x, first + i);
      if (*std::max_element(shares, shares + count) == 0) continue;
      std::fill_n(plain, count * n(), 0.0);
      sum_rule().add(all.slice(first, first + count), plain, team);
      for (Index e = 0; e < count * n(); ++e) {
        double& score = out[first * n() + e];
        const double intercept = intercepts_[e % n()];
        if (shares[e / n()] > 0)
          score = intercept + mixed(score - intercept, plain[e], shares[e / n()]);
      }
    }
  }

  void for_each_reweighted(const Input& input, const Fusion& fusion,
                           Callback<Index, Values> use) const override {
    for (Index i = 0; i < input.x.rows && fallback_.weight > 0; ++i) {
      const double share = lacking(input.x, i);
      if (share == 0) continue;
      Vector factors = fusion.factors(0, fusion.n_sources(), n());
      for (double& factor : factors) factor = mixed(factor, 1, share);
      use(i, factors);
    }
  }

  [[nodiscard]] bool is_unreliable(const Input& input, Index row) const override {
    return missing_share(input.x, row, importances_.columns, importances_.shares) > 0.5;
  }

 private:
  [[nodiscard]] Index n() const { return ssize(intercepts_); }

  // Beyond what the training rows did.
  [[nodiscard]] double lacking(const MatrixView& x, Index row) const {
    const double share = missing_share(x, row, importances_.columns, importances_.shares);
    return std::clamp((share - fallback_.usual) / (1 - fallback_.usual), 0.0, 1.0);
  }

  [[nodiscard]] double mixed(double weighted, double plain, double share) const {
    return std::lerp(weighted, fallback_.weight * plain, share) / std::sqrt(1 - 0.95 * share);
  }

  // It is as large as the model's own sum, so it is built for the first row that needs it.
  [[nodiscard]] const WeightedSum& sum_rule() const {
    std::call_once(is_built_, [&] {
      sum_rule_ = sources_[0]->weighted(Vector(sources_[0]->size() * line_width(n()), 1));
    });
    return *sum_rule_;
  }

  std::vector<std::shared_ptr<const Sources>> sources_;
  Vector intercepts_;
  Fusion::Fallback fallback_;
  Importances importances_;
  std::vector<std::unique_ptr<WeightedSum>> sums_;  // One for each set of sources.
  mutable std::once_flag is_built_;
  mutable std::unique_ptr<WeightedSum> sum_rule_;
};

}  // namespace

Importances importances_read(const FittedModel& model) {
  const auto& [n_inputs, inputs, shares] = model.importances;
  const Indices& read = model.layout.columns;
  Importances own{ssize(read)};
  auto next = read.begin();
  for (Index c = 0; c < ssize(inputs); ++c) {
    next = std::find_if(next, read.end(), [&](Index input) { return input >= inputs[c]; });
    if (next == read.end() || *next != inputs[c]) continue;
    own.columns.push_back(static_cast<std::int32_t>(next - read.begin()));
    own.shares.push_back(shares[c]);
  }
  return own;
}

std::unique_ptr<FusedSum> FusedSum::of_features(const FittedModel& model) {
  return std::make_unique<FusedFeatures>(model);
}

}  // namespace lindep
