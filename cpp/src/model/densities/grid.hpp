// The values at which a feature's posteriors are tabulated.
#pragma once

#include <algorithm>

#include "base/support.hpp"

namespace lindep {

/// Ascending nodes, with a short cut to their longest evenly spaced run.
class Grid {
 public:
  struct Location {
    Index node;       ///< The last one that is not above the value.
    double fraction;  ///< Of the way from there to the next.
  };

  struct Run {
    Index first = 0;
    double length = -1;  ///< In steps.
    double start = 0;
    double scale = 0;

    /// False if the value is not within the run.
    bool locate(double x, Location& position) const {
      const double steps = (x - start) * scale;
      if (!(steps >= 0 && steps <= length)) return false;
      const auto whole = static_cast<Index>(steps);
      position = {first + whole, steps - static_cast<double>(whole)};
      return true;
    }

    /// The same for many values, in a loop that vectorises. The node is -1 outside the run.
    void locate(const double* x, Index n, std::int32_t* nodes, double* fractions) const {
      const Run run = *this;
#pragma omp simd
      for (Index i = 0; i < n; ++i) {
        const double steps = (x[i] - run.start) * run.scale;
        const double above = steps >= 0 ? steps : -static_cast<double>(run.first + 1);
        const double within = steps <= run.length ? above : -static_cast<double>(run.first + 1);
        const auto whole = static_cast<std::int32_t>(within);
        nodes[i] = static_cast<std::int32_t>(run.first) + whole;
        fractions[i] = within - whole;
      }
    }
  };

  Grid() = default;
  explicit Grid(Vector nodes);

  [[nodiscard]] const Vector& nodes() const { return nodes_; }
  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] bool covers(double x) const { return x >= low_ && x <= high_; }

  /// Where a covered value lies.
  [[nodiscard]] Location locate(double x) const {
    if (Location position{}; run_.locate(x, position)) return position;
    const Index node = search(x);
    if (x == nodes_[node]) return {node, 0};
    return {node, (x - nodes_[node]) / (nodes_[node + 1] - nodes_[node])};
  }

  /// The node that equals `x`, or -1.
  [[nodiscard]] Index find(double x) const {
    if (!covers(x)) return -1;
    const Index node = search(x);
    return nodes_[node] == x ? node : -1;
  }

 private:
  [[nodiscard]] Index search(double x) const {
    Index node = 0;
    for (Index n = ssize(nodes_); n > 1; n -= n / 2) node += nodes_[node + n / 2] <= x ? n / 2 : 0;
    return node;
  }
  Vector nodes_;
  double low_ = 1;  // An empty grid covers nothing.
  double high_ = 0;
  Run run_;
};

}  // namespace lindep
