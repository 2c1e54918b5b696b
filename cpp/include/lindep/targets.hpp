// What a fit knows of each training row, besides its values.
#pragma once

#include <type_traits>
#include <vector>

#include "lindep/names.hpp"

namespace lindep {

struct Targets {
  /// From integers, enumerators, floats, booleans, strings or Labels. Integers and enumerators
  /// become `int64_t`, except that 64-bit unsigned ones, such as `size_t`, stay `uint64_t`.
  /// Implicit, so a vector can be passed as is.
  template <class T>
  Targets(const std::vector<T>& row_labels) {  // NOLINT(google-explicit-constructor)
    labels.reserve(row_labels.size());
    for (const T& label : row_labels) labels.push_back(to_label(label));
  }

  std::vector<Label> labels;    ///< One per row.
  std::vector<double> weights;  ///< One per row, or none. Zero removes a row.

  /// The classes in order, which is also that of LCDM's input. If empty: the labels, sorted, of the
  /// rows that have weight.
  std::vector<Label> classes;

  /// One number per row, or none. `fit_views` holds the rows of one number out together.
  std::vector<std::int32_t> groups;

 private:
  template <class T>
  static Label to_label(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return to_label(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(value);
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      constexpr bool kFits = std::is_signed_v<T> || sizeof(T) < sizeof(std::int64_t);
      return std::conditional_t<kFits, std::int64_t, std::uint64_t>{value};
    } else if constexpr (std::is_constructible_v<std::string, T>) {
      return std::string(value);
    } else {
      return value;
    }
  }
};

}  // namespace lindep
