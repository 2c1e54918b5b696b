// The mean and the standard deviation.
#pragma once

#include <cmath>

#include "base/support.hpp"

namespace lindep {

/// Of the values that are not NaN. Both are zero if there are none.
inline std::pair<double, double> mean_and_deviation(Vector values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const double n = std::max<double>(static_cast<double>(values.size()), 1);
  const double mean = std::reduce(values.begin(), values.end()) / n;
  double squares = 0;
  for (const double value : values) squares += square(value - mean);
  return {mean, std::sqrt(squares / n)};
}

}  // namespace lindep
