// LFDM's sum. The LP moves weight away from a feature that a better one makes needless. So the more
// of the importance a row lacks, the further its weights move back to the sum rule's. They also
// grow, since fewer features repeat each other less. Beside votes, the offsets mostly correct a
// bias of one set of sources, so they fade.
#include <mutex>

#include "model/fused_sum.hpp"
#include "model/gaps.hpp"
#include "model/votes/by_column.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

class FusedFeatures final : public FusedSum {
 public:
  explicit FusedFeatures(const FittedModel& model)
      : sources_(model.fusion.sources),
        intercepts_(model.fusion.intercepts()),
        fading_(intercepts_.size()),
        fallback_(model.fusion.fallback),
        importances_(importances_read(model)) {
    const Fusion& fusion = model.fusion;
    for (Index first = 0; const auto& sources : sources_) {
      sums_.push_back(sources->weighted(fusion.factors(first, sources->size(), line_width(n()))));
      first += sources->size();
    }
    const bool has_parts = sources_.size() > 1 || model.layout.n_views() > 1;
    if (fusion.sources_as<Votes>() == nullptr) return;
    if (has_parts) find_voting_views(model);
    add_scaled(fusion.temperature, fusion.offsets.data(), fading_.data(), ssize(fusion.offsets));
  }

  void write(const Input& input, double* out, Team& team) const override {
    for (Index i = 0; i < input.x.rows; ++i) std::ranges::copy(intercepts_, out + i * n());
    for (const auto& sum : sums_) sum->add(input, out, team);
    if (fallback_.weights.empty() || !has_gaps(input.x)) return;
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
      for (const auto& sum : sum_rules()) sum->add(all.slice(first, first + count), plain, team);
      for (Index i = 0; i < count; ++i) {
        const std::span scores(out + (first + i) * n(), n());
        const double* own = plain + i * n();
        if (shares[i] == 0 || (std::ranges::equal(scores, intercepts_) && dot(own, own, n()) == 0))
          continue;
        for (Index l = 0; l < n(); ++l)
          scores[l] = intercepts_[l] - shares[i] * fading_[l] +
                      mixed(scores[l] - intercepts_[l], own[l], shares[i]);
      }
    }
  }

  void for_each_reweighted(const Input& input, const Fusion& fusion,
                           Callback<Index, const Reweighted&> use) const override {
    for (Index i = 0; i < input.x.rows && !fallback_.weights.empty(); ++i) {
      const double share = lacking(input.x, i);
      if (share == 0) continue;
      Vector factors = fusion.factors(0, fusion.n_sources(), n());
      for (Index s = 0, e = 0; s < ssize(sources_); ++s) {
        for (const Index end = e + sources_[s]->size() * n(); e < end; ++e)
          factors[e] = mixed(factors[e], fallback_.weights[s], share);
      }
      Vector rest(n());
      add_scaled(-share, fading_.data(), rest.data(), n());
      use(i, {factors, rest});
    }
  }

  [[nodiscard]] bool is_unreliable(const Input& input, Index row) const override {
    return missing_share(input.x, row, importances_.columns, importances_.shares) > 0.5;
  }

 private:
  [[nodiscard]] Index n() const { return ssize(intercepts_); }

  // A voting column counts as missing only with its whole view, since a row has few of them anyway.
  void find_voting_views(const FittedModel& model) {
    const Indices dense = dense_columns(model.fusion);
    const Vector shares = importances_.all();
    for (Indices& view : model.layout.views()) {
      std::ranges::sort(view);
      const Indices voting = without(view, dense);
      double share = 0;
      for (const Index k : voting) share += shares[k];
      if (share > 0) voting_views_.emplace_back(voting, share);
    }
    importances_ = {importances_.n_inputs, dense, gather(shares, dense)};
  }

  // Beyond what the training rows did.
  [[nodiscard]] double lacking(const MatrixView& x, Index row) const {
    if (!has_gaps(x, row)) return 0;
    double share = missing_share(x, row, importances_.columns, importances_.shares);
    for (const auto& [columns, own] : voting_views_) {
      const auto has = [&, &view = columns](Index k) { return index_of(k, view) >= 0; };
      share += is_absent(x, row, has) ? own : 0;
    }
    return std::clamp((share - fallback_.usual) / (1 - fallback_.usual), 0.0, 1.0);
  }

  // Beside votes a block's sum rule may be far worse than its weights, so those stay.
  [[nodiscard]] double mixed(double weighted, double plain, double share) const {
    const double kept = sources_.size() > 1 ? 1 - share / 2 : 1 - share;
    return (kept * weighted + share * plain) / std::sqrt(1 - 0.95 * share);
  }

  // They are as large as the model's own sums, so they are built for the first row that needs them.
  [[nodiscard]] const std::vector<std::unique_ptr<WeightedSum>>& sum_rules() const {
    std::call_once(is_built_, [&] {
      for (Index s = 0; s < ssize(sources_); ++s)
        sum_rules_.push_back(sources_[s]->weighted(
            Vector(sources_[s]->size() * line_width(n()), fallback_.weights[s])));
    });
    return sum_rules_;
  }

  std::vector<std::shared_ptr<const Sources>> sources_;
  Vector intercepts_;
  Vector fading_;  // The part of them that goes with what a row lacks.
  Fusion::Fallback fallback_;
  Importances importances_;
  std::vector<std::pair<Indices, double>> voting_views_;  // Their columns and importances.
  std::vector<std::unique_ptr<WeightedSum>> sums_;        // One for each set of sources.
  mutable std::once_flag is_built_;
  mutable std::vector<std::unique_ptr<WeightedSum>> sum_rules_;
};

}  // namespace

void Reweighted::share_rest(std::span<double* const> lines) const {
  const Index n = ssize(rest);
  const auto counts = [&](const double* line) { return dot(line, line, n) > 0; };
  const auto count = static_cast<double>(std::ranges::count_if(lines, counts));
  for (double* line : lines) {
    if (counts(line)) add_scaled(1 / count, rest.data(), line, n);
  }
}

Importances importances_read(const FittedModel& model) {
  const Indices& inputs = model.importances.columns;
  const Indices& read = model.layout.columns;
  Importances own{ssize(read)};
  auto next = read.begin();
  for (Index c = 0; c < ssize(inputs); ++c) {
    next = std::find_if(next, read.end(), [&](Index input) { return input >= inputs[c]; });
    if (next == read.end() || *next != inputs[c]) continue;
    own.columns.push_back(static_cast<std::int32_t>(next - read.begin()));
    own.shares.push_back(model.importances.shares[c]);
  }
  return own;
}

std::unique_ptr<FusedSum> FusedSum::of_features(const FittedModel& model) {
  return std::make_unique<FusedFeatures>(model);
}

}  // namespace lindep
