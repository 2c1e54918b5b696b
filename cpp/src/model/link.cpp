#include "model/link.hpp"

#include <algorithm>
#include <numeric>

#include "numeric/elementary.hpp"

namespace lindep {

void apply_link(Link link, double* lines, Index n_lines, Index n_classes) {
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  vectorized([=]() LINDEP_INLINE {
    if (link == Link::linear) {
      for (Index i = 0; i < n_lines * width; ++i) lines[i] -= prior;
      return;
    }
    for (Index i = 0; i < n_lines * width; ++i) {
      lines[i] = log_positive(std::max(lines[i], kLogFloor));
    }
    for (double* line = lines; line < lines + n_lines * width; line += width) {
      // Measured from the first class, so that equal posteriors give exact zeros.
      const double first = line[0];
      for (Index l = 0; l < width; l += 4) quad(line + l) -= first;
      const double mean = std::accumulate(line, line + n_classes, 0.0) * prior;
      for (Index l = 0; l < width; l += 4) quad(line + l) -= mean;
    }
  });
}

}  // namespace lindep
