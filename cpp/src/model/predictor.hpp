// A fitted model, arranged for prediction. It knows no solver, and is safe to share between
// threads.
//
// The input has either all the layout's columns or just those that are read. Long input is taken in
// blocks of rows, so a call needs little more memory than its answer.
#pragma once

#include "model/fused_sum.hpp"
#include "model/members/members.hpp"

namespace lindep {

class Predictor {
 public:
  explicit Predictor(FittedModel model);

  [[nodiscard]] const FittedModel& model() const { return model_; }
  [[nodiscard]] const Fusion& fusion() const { return model_.fusion; }

  /// Whether a row holds features, and not the outputs of other models.
  [[nodiscard]] bool reads_features() const;

  /// Writes the (rows, classes) scores, with the intercepts.
  void scores(const Input& input, double* out, Team& team) const;

  /// Writes their softmax at the model's temperature.
  void probabilities(const Input& input, double* out, Team& team) const;

  /// Writes the position of each row's largest score.
  void labels(const Input& input, std::int32_t* out, Team& team) const;

  /// Writes (rows, classes) flags: those of a row hold its class about as often as `coverage` says.
  void prediction_sets(const Input& input, double coverage, std::uint8_t* out, Team& team) const;

  /// Writes each row's share of the held-out training rows that look less strange.
  void novelty(const Input& input, double* out, Team& team) const;

  /// For two classes, writes each row's log odds of the second, less those of the priors.
  void log_likelihood_ratios(const Input& input, double* out, Team& team) const;

  /// Writes each source's own probabilities, as (rows, sources, classes).
  void source_probabilities(const Input& input, double* out, Team& team) const;

  /// What the terms of the scores are summed by.
  enum class Owner : std::uint8_t { view, column };

  /// Writes the terms of the scores, without the intercepts, as (rows, sources, classes), and their
  /// sums as (rows, views or columns that are read, classes). `by_source` may be null.
  void explain(const Input& input, double* by_source, Owner owner, double* sums, Team& team) const;

  /// Writes the sums by view; or the terms themselves, if the model fuses outputs.
  void contributions(const Input& input, double* out, Team& team) const;

  /// For each row of the columns that are read. It is empty if the row gets the fusion's weights.
  [[nodiscard]] std::vector<Reweighted> reweighted(const Input& block) const;

 private:
  /// Checks the input, and calls `visit(block, first_row)` on blocks of the columns that are read.
  /// The visitor needs `values_per_row` of scratch space.
  void for_each_block(const Input& input, Index values_per_row, Team& team,
                      Callback<const Input&, Index> visit) const;
  void to_softmax(double* scores, Index n_rows) const;
  void warn_of_gaps(const Input& block, Index first_row, Team& team) const;

  /// Fills any (rows, sources, classes) tensor `out` by `write(sources, first_source, block, row,
  /// part)`.
  void write_tensor(const Input& input, double* out, Team& team,
                    Callback<const Sources&, Index, const Input&, Index, double*> write) const;

  FittedModel model_;
  ColumnIndex read_;  // Of the columns that are read, unless all are.
  MemberSets members_;
  std::shared_ptr<const FusedSum> sum_;
};

}  // namespace lindep
