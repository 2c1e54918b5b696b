// What Python and the model file call each choice, in the order of its enumerators.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace lindep {

enum class SolverName : std::uint8_t { highs, highs_full, interior_point };

using ChoiceNames = std::span<const std::string_view>;

/// `Bandwidth::given` has no name: the numbers stand for it.
constexpr auto kBandwidthNames =
    std::to_array<std::string_view>({"auto", "pooled", "normal", "diffusion"});
constexpr auto kKernelNames =
    std::to_array<std::string_view>({"gaussian", "epanechnikov", "box", "triangle"});
constexpr auto kLinkNames = std::to_array<std::string_view>({"linear", "log"});
constexpr auto kSolverNames =
    std::to_array<std::string_view>({"highs", "highs-full", "interior-point"});

std::string_view name_of(auto choice, ChoiceNames names) {
  return names[static_cast<std::size_t>(choice)];
}

}  // namespace lindep
