#include "model/held_out.hpp"

#include <cmath>

namespace lindep {

double HeldOutQuantiles::least_probability(double coverage) const {
  require(0 < coverage && coverage < 1, "coverage must lie between 0 and 1, but is ", coverage);
  const auto n_ranks = static_cast<double>(own_probabilities.size() + 1);
  const auto n_missed = static_cast<Index>(n_ranks * (1 - coverage) + 1e-9);
  require(n_missed > 0, "The model's ", own_probabilities.size(),
          " held-out scores support a coverage of at most ",
          std::floor(1e4 * (1 - 1 / n_ranks)) / 1e4, ", and not ", coverage, ".");
  return own_probabilities[std::min(n_missed, ssize(own_probabilities)) - 1];
}

double HeldOutQuantiles::doubt_of(Values probabilities) {
  return std::log(1.001 - std::ranges::max(probabilities));
}

double HeldOutQuantiles::strangeness_of(Values probabilities, double distance) const {
  return (doubt_of(probabilities) - usual_doubt) / doubt_deviation +
         (std::isnan(distance) ? 0 : distance);
}

double HeldOutQuantiles::novelty(double strangeness_of_row) const {
  const auto n_less =
      std::ranges::lower_bound(strangeness, static_cast<float>(strangeness_of_row)) -
      strangeness.begin();
  return static_cast<double>(n_less) / static_cast<double>(strangeness.size());
}

void HeldOutQuantiles::write(format::Writer& out) const {
  out.list(own_probabilities);
  out.list(strangeness);
  out.array(Vector{usual_doubt, doubt_deviation});
}

HeldOutQuantiles HeldOutQuantiles::read(format::Reader& in) {
  HeldOutQuantiles own{in.list<float>(0, 1, "a held-out probability"),
                       in.list<float>(-1e30, 1e30, "a held-out strangeness"),
                       in.within(1, -10, 1, "the usual doubt")[0],
                       in.within(1, 1e-3, 10, "the doubt's deviation")[0]};
  format::expect(
      std::ranges::is_sorted(own.own_probabilities) && std::ranges::is_sorted(own.strangeness),
      "quantiles do not ascend");
  return own;
}

}  // namespace lindep
