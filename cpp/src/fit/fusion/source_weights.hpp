// Puts sources on one scale, and gives each the weight that its evidence deserves.
//
// By log loss, on held-out scores:
//
//     1. each source alone gets a temperature;
//     2. copies share one vote. The sum of the calibrated sources then gets one common factor: they
//        overlap, so it is below 1;
//     3. all are fitted together, each with a normal prior around its weight from 2. The prior's
//        width is that of greatest evidence, on the scale of each calibrated source;
//     4. weights stay at 0 or above, unless negative ones gain more than chance would give.
//
// So few rows give a calibrated product rule, and many rows a stacked logistic regression.
#pragma once

#include <optional>

#include "fit/fusion/newton.hpp"

namespace lindep {

/// A source's held-out scores. They are centred, and zero where it is absent.
struct HeldOutSource {
  [[nodiscard]] bool is_pinned_in() const { return pinned_weight > 0; }

  Leads leads;
  double spread = 0;   ///< The root mean square of its scores, where it is present.
  double present = 0;  ///< In this share of the rows.
  std::optional<double> pinned_weight{};
  bool may_be_negative = false;
  bool is_match_score = false;  ///< A raw score of one of two classes.
};

/// At most `max_sources` weights differ from zero.
LogLossFit fit_source_weights(const std::vector<HeldOutSource>& sources, const Outcomes& outcomes,
                              Index max_sources, Team& team);

/// The one factor and the offsets that calibrate some scores. The search starts at `start`.
LogLossFit calibrate(Leads scores, const Outcomes& outcomes, double start, Team& team);

}  // namespace lindep
