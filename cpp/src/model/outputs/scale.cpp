#include "model/outputs/scale.hpp"

namespace lindep {

Scale Scale::of(std::span<const std::vector<Extent>> by_class) {
  Scale scale{HUGE_VAL, -HUGE_VAL, HUGE_VAL, 1, 0};
  for (const std::vector<Extent>& rows : by_class) {
    if (rows.empty()) continue;
    Vector sizes;
    for (const Extent& row : rows) {
      const double size = std::clamp(row.size(), -kLargestOutput, kLargestOutput);
      scale.least = std::min(scale.least, size);
      scale.most = std::max(scale.most, size);
      sizes.push_back(std::abs(size));
    }
    std::nth_element(sizes.begin(), sizes.begin() + ssize(sizes) / 2, sizes.end());
    scale.usual = std::min(scale.usual, sizes[sizes.size() / 2]);
    // One row more is counted as either, since a few rows rule nothing out.
    const auto proper = static_cast<double>(std::ranges::count_if(rows, &Extent::is_probabilities));
    const auto count = static_cast<double>(rows.size() + 1);
    scale.fewest_proper = std::min(scale.fewest_proper, proper / count);
    scale.most_proper = std::max(scale.most_proper, (proper + 1) / count);
  }
  return scale.least <= scale.most ? scale : Scale{};
}

bool Scale::is_unlike(std::span<const Extent> rows) const {
  constexpr double kUnlikely = 1e-6;
  constexpr double kLeastRows = 16;
  const double room = (most - least) / 16;
  double count = 0;  // A row that repeats the one before it adds no evidence.
  double proper = 0;
  double outside = 0;
  double largest = 0;
  double positive = 0;
  double nearly_zero = 0;
  for (Index i = 0; i < ssize(rows); ++i) {
    const double size = rows[i].size();
    if (i > 0 && size == rows[i - 1].size()) continue;
    ++count;
    proper += rows[i].is_probabilities() ? 1 : 0;
    outside += size < least - room || size > most + room ? 1 : 0;
    largest = std::max(largest, std::abs(size));
    positive += size > 0 ? 1 : 0;
    nearly_zero += size < 0 && size > -room / 8 ? 1 : 0;
  }
  // Log probabilities crowd just below zero, where log odds would go on above it.
  const bool are_logarithms = most > 2 * room && positive == 0 && nearly_zero > count / 4;
  if (proper == count && std::pow(most_proper, count) < kUnlikely) return true;
  return count >= kLeastRows && (outside > count / 2 || are_logarithms || largest < usual / 3 ||
                                 (fewest_proper > 0.9 && proper < 0.6 * count));
}

}  // namespace lindep
