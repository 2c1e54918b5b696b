// What Python, the log and the model file call each enumerator, in the enumerators' order.
#pragma once

#include <algorithm>
#include <array>

#include "base/support.hpp"
#include "lindep/names.hpp"
#include "lindep/options.hpp"

namespace lindep {

enum class SolverName : std::uint8_t { highs, highs_full, interior_point, highs_vertex };

constexpr auto names_of(Bandwidth) {  // `given` has no name: the numbers stand for it.
  return std::array{"auto", "pooled", "normal", "diffusion"};
}
constexpr auto names_of(Kernel) {
  return std::array{"gaussian", "epanechnikov", "box", "triangle"};
}
constexpr auto names_of(Link) { return std::array{"linear", "log"}; }
constexpr auto names_of(Combiner) { return std::array{"auto", "blend", "lcdm"}; }
constexpr auto names_of(Time) { return std::array{"date", "duration"}; }
constexpr auto names_of(SolverName) {
  return std::array{"highs", "highs-full", "interior-point", "highs-vertex"};
}
constexpr auto names_of(Status) { return std::array{"optimal", "time_limit", "stalled"}; }
constexpr auto names_of(Finisher) { return std::array{"highs", "interior-point", "sum-rule"}; }

template <class Enum>
std::string_view name_of(Enum choice) {
  return names_of(choice)[static_cast<std::size_t>(choice)];
}

/// The enumerator that `parameter` names.
template <class Enum>
Enum parse(std::string_view parameter, std::string_view name) {
  constexpr auto kNames = names_of(Enum{});
  const auto found = std::find(kNames.begin(), kNames.end(), name);
  require(found != kNames.end(), parameter, " cannot be '", name, "'");
  return static_cast<Enum>(found - kNames.begin());
}

}  // namespace lindep
