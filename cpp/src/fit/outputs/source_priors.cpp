#include "fit/outputs/source_priors.hpp"

#include <cmath>

#include "fit/fusion/newton.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

Vector fit_source_priors(const MatrixView& x, const Samples& samples, Team& team) {
  constexpr double kFixed = 1e12;
  constexpr double kFree = 0.05;
  constexpr WeightPrior kOne{1, HUGE_VAL};
  const Index n = samples.n_classes;
  // A gain in log loss that chance gives less than once in a hundred times.
  const auto significant = static_cast<double>(3 + n);
  const Outputs sources(x.columns / n, n, Link::log);
  const Vector equal(n);
  Vector undo_shares = log_priors(samples.labels, samples.weights, n);
  for (double& share : undo_shares) share = -share;
  Vector costs = samples.weights;
  for (Index j = 0; j < samples.size(); ++j) costs[j] *= std::exp(undo_shares[samples.labels[j]]);

  Vector priors;
  Vector line(line_width(n));
  for (Index k = 0; k < sources.size(); ++k) {
    Vector lines;
    for (Index j = 0; j < samples.size(); ++j) {
      sources.read_scores(x, {&samples.rows[j], 1}, k, line.data());
      lines.insert(lines.end(), line.begin(), line.begin() + n);
    }
    const ClassScores scores = ClassScores::by_row(lines, n);
    const auto fit = [&](const Vector& start, double precision) {
      return fit_log_loss(scores, {samples.labels, costs, start}, kOne, precision, team);
    };
    const double with_equal = fit(equal, kFixed).loss;
    const double with_shares = fit(undo_shares, kFixed).loss;
    const Vector& usual = with_equal < with_shares ? equal : undo_shares;
    const LogLossFit freed = fit(usual, kFree);
    const bool is_rejected = std::min(with_equal, with_shares) - freed.loss > significant;
    for (Index l = 0; l < n; ++l)
      priors.push_back(std::exp(-usual[l] - (is_rejected ? freed.offsets[l] : 0)));
  }
  if (std::ranges::count(priors, 1.0) == ssize(priors)) priors.clear();
  return priors;
}

}  // namespace lindep
