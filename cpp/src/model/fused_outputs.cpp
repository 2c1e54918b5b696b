// The sum of a combiner, whose outputs are the input or the probabilities of its members.
#include "model/fused_sum.hpp"
#include "model/gaps.hpp"
#include "model/members/members.hpp"

namespace lindep {
namespace {

class FusedOutputs final : public FusedSum {
 public:
  explicit FusedOutputs(const FittedModel& model)
      : members_(members_of(model.fusion)),
        fusion_(members_.empty() ? model.fusion : combiner_of(model.fusion)),
        outputs_(*fusion_.sources_as<Outputs>()),
        n_(fusion_.n_classes),
        intercepts_(fusion_.intercepts()),
        sum_(outputs_.weighted(fusion_.factors(0, outputs_.size(), line_width(n_)))),
        importances_(importances_read(model)) {
    fusion_.source_weights.resize(outputs_.size(), 1);
  }

  void write(const Input& input, double* out, Team& team) const override {
    if (members_.empty()) return combine(input.x, out, team);
    for_each_block(
        members_, input, outputs_.size() * n_, team,
        [&](const MatrixView& x, Index row, Team& serial) { combine(x, out + row * n_, serial); });
  }

  void for_each_reweighted(const Input& input, const Fusion& /*fusion*/,
                           Callback<Index, const Reweighted&> use) const override {
    const auto visit = [&](const MatrixView& x, Index first, Team& team) {
      Vector factors(outputs_.size() * n_);
      for (Index i = 0; i < x.rows; ++i) {
        if (write_factors(x, i, factors.data(), team.arena(0))) use(first + i, {factors});
      }
    };
    Team serial;
    if (fusion_.reweighting.sources.empty()) return;
    members_.empty() ? visit(input.x, 0, serial)
                     : for_each_block(members_, input, outputs_.size() * n_, serial, visit);
  }

  [[nodiscard]] bool is_unreliable(const Input& input, Index row) const override {
    if (!members_.empty())
      return missing_share(input.x, row, importances_.columns, importances_.shares) > 0.5;
    double lacking = 0, against = 0, in_favour = 0;
    for (Index m = 0; m < outputs_.size() && has_gaps(input.x, row); ++m) {
      const double weight = fusion_.source_weights[m];
      (outputs_.is_absent(input.x, row, m) ? lacking
       : weight < 0                        ? against
                                           : in_favour) += std::abs(weight);
    }
    return !outputs_.as_posteriors() && lacking > 0 && (against > 0 || lacking > 3 * in_favour);
  }

 private:
  void combine(const MatrixView& x, double* out, Team& team) const {
    for (Index i = 0; i < x.rows; ++i) std::ranges::copy(intercepts_, out + i * n_);
    sum_->add({x}, out, team);
    if (fusion_.reweighting.sources.empty() || !has_gaps(x)) return;
    team.run_blocks(x.rows, 1024, static_cast<double>(x.rows * x.columns),
                    [&](Index begin, Index end, int worker) {
                      Arena& arena = team.arena(worker);
                      const Arena::Scope scope(arena);
                      auto* factors = arena.take<double>(outputs_.size() * n_);
                      auto* line = arena.take<double>(line_width(n_));
                      for (auto i = static_cast<std::int32_t>(begin); i < end; ++i) {
                        if (!write_factors(x, i, factors, arena)) continue;
                        std::ranges::copy(intercepts_, out + i * n_);
                        for (Index m = 0; m < outputs_.size(); ++m) {
                          outputs_.read_scores(x, {&i, 1}, m, line);
                          for (Index l = 0; l < n_; ++l)
                            out[i * n_ + l] += factors[m * n_ + l] * line[l];
                        }
                      }
                    });
  }

  // False if the row has every source with a weight. The LP's factors were fitted for all the
  // sources together, so they fade with the share of the weights that is absent.
  bool write_factors(const MatrixView& x, Index row, double* factors, Arena& arena) const {
    if (!has_gaps(x, row)) return false;
    const Index n_sources = outputs_.size();
    const Arena::Scope scope(arena);
    bool* is_absent = arena.take<bool>(n_sources);
    auto* weights = arena.take<double>(n_sources);
    double lacking = 0, total = 0;
    for (Index m = 0; m < n_sources; ++m) {
      weights[m] = fusion_.source_weights[m];
      is_absent[m] = outputs_.is_absent(x, row, m);
      total += std::abs(weights[m]);
      if (is_absent[m]) lacking += std::abs(weights[m]);
    }
    if (lacking == 0) return false;
    fusion_.reweighting.apply(is_absent, lacking / total, n_, weights, arena);
    for (Index m = 0; m < n_sources; ++m) {
      for (Index l = 0; l < n_; ++l)
        factors[m * n_ + l] =
            weights[m] * std::lerp(fusion_.weights[l * n_sources + m], 1.0, lacking / total);
    }
    return true;
  }

  MemberSets members_;
  Fusion fusion_;  // Of the outputs.
  const Outputs& outputs_;
  Index n_;
  Vector intercepts_;
  std::unique_ptr<WeightedSum> sum_;
  Importances importances_;
};

}  // namespace

std::unique_ptr<FusedSum> FusedSum::of_outputs(const FittedModel& model) {
  return std::make_unique<FusedOutputs>(model);
}

}  // namespace lindep
