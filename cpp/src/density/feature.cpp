#include "density/feature.hpp"

#include <cmath>

#include "base/scores.hpp"
#include "numeric/link.hpp"

namespace lindep {

void Feature::read(Values x, std::optional<Link> link, double* out) const {
  const Index n_classes = mixture.n_classes();
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  const double shift = link == Link::linear ? -prior : 0;  // Saves that link a pass of its own.
  const bool continuous = interpolates();
  const float* lines = table.data();

  // Writes the table's answers from `first` on, and stops at a value that needs the formula.
  const auto look_up = [=, this](Index first) {
    return vectorized([=, this]() LINDEP_INLINE {
      for (Index i = first; i < ssize(x); ++i) {
        double* line = out + i * width;
        if (grid.covers(x[i])) [[likely]] {
          const auto [node, t] = grid.locate(x[i]);
          // Rounding in the short cut can put a value seen at the very end of the cell before it.
          if (!continuous && x[i] != grid.nodes()[t < 0.5 ? node : node + 1]) return i;
          const double step = continuous ? t : static_cast<double>(t >= 0.5);
          blend(lines + node * n_classes, n_classes, 1 - step, step, shift, line);
        } else if (continuous || std::isnan(x[i])) {
          std::fill_n(line, width, prior + shift);
        } else {
          return i;
        }
      }
      return ssize(x);
    });
  };
  for (Index i = look_up(0); i < ssize(x); i = look_up(i + 1)) {
    double* line = out + i * width;
    std::fill_n(line, width, 0.0);
    mixture.posteriors(x[i], line);
    for (Index l = 0; l < n_classes; ++l) line[l] += shift;
  }
  if (link == Link::log) apply_link(Link::log, out, ssize(x), n_classes);
}

}  // namespace lindep
