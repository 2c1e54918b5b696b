// What a fit knows of each training row, besides its values.
#pragma once

#include <type_traits>
#include <vector>

#include "lindep/names.hpp"

namespace lindep {

struct Targets {
  /// From integers, floats, booleans, strings or Labels. Implicit, so a vector can be passed as is.
  template <class T>
  Targets(const std::vector<T>& row_labels) {  // NOLINT(google-explicit-constructor)
    labels.reserve(row_labels.size());
    for (const T& label : row_labels) {
      if constexpr (std::is_floating_point_v<T>) {
        labels.emplace_back(static_cast<double>(label));
      } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        constexpr bool kFits = std::is_signed_v<T> || sizeof(T) < sizeof(std::int64_t);
        labels.emplace_back(std::conditional_t<kFits, std::int64_t, std::uint64_t>{label});
      } else if constexpr (std::is_constructible_v<std::string, T>) {
        labels.emplace_back(std::string(label));
      } else {
        labels.emplace_back(label);
      }
    }
  }

  std::vector<Label> labels;    ///< One per row.
  std::vector<double> weights;  ///< One per row, or none. Zero removes a row.

  /// The classes in order, which is also that of LCDM's input. If empty: the labels, sorted, of the
  /// rows that have weight.
  std::vector<Label> classes;
};

}  // namespace lindep
