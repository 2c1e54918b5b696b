// What a model keeps of its training rows' held-out scores: their quantiles, by which it judges new
// rows.
#pragma once

#include "model/file/bytes.hpp"

namespace lindep {

struct HeldOutQuantiles {
  /// A prediction set has the classes of at least this probability. As in conformal prediction, a
  /// new row's own class is as likely to have any rank among the held-out ones. Throws if those are
  /// too few for the coverage.
  [[nodiscard]] double least_probability(double coverage) const;

  /// The logarithm of what the likeliest class leaves to the others.
  static double doubt_of(Values probabilities);

  /// The sum of a row's standardised doubt and of its distance from the training rows, which the
  /// members standardise. A distance of NaN counts as a usual one.
  [[nodiscard]] double strangeness_of(Values probabilities, double distance) const;

  /// The share of the held-out rows that were less strange.
  [[nodiscard]] double novelty(double strangeness_of_row) const;

  void write(format::Writer& out) const;
  static HeldOutQuantiles read(format::Reader& in);

  // Each has the quantiles 1 / (n + 1) to n / (n + 1), or is empty.
  std::vector<float> own_probabilities;  ///< Of a row's own class.
  std::vector<float> strangeness;
  double usual_doubt = 0, doubt_deviation = 1;
};

}  // namespace lindep
