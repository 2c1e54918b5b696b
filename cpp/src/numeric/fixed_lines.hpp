// Inner products of some long lines with a few fixed ones. As in panels.hpp, a line gets the same
// bits alone as among others.
#pragma once

#include "numeric/panels.hpp"

namespace lindep {

template <class Real>
class FixedLines {
 public:
  FixedLines() = default;

  /// From `count` lines of `length` values.
  FixedLines(const double* lines, Index count, Index length)
      : count_(count), n_runs_(ceil_div(length, kPanelWidth)), runs_(count * n_runs_) {
    for (Index l = 0; l < count; ++l) {
      for (Index k = 0; k < length; ++k)
        runs_[l * n_runs_ + k / kPanelWidth][k % kPanelWidth] = static_cast<Real>(*lines++);
    }
  }

  /// out[i, l] = the product of lines[i] and the fixed line l. The lines must be finite as far as
  /// the next multiple of kPanelWidth.
  void multiply(const Real* lines, Index n_lines, Index stride, double* out,
                Index out_stride) const {
    with_vector_bytes([=, this](auto bytes) LINDEP_INLINE {
      for (Index l = 0; l < count_; l += 2) {
        Index i = 0;
        for (; i + 3 <= n_lines; i += 3)
          write_tile<bytes, 3>(lines + i * stride, stride, l, out + i * out_stride, out_stride);
        for (; i < n_lines; ++i)
          write_tile<bytes, 1>(lines + i * stride, stride, l, out + i * out_stride, out_stride);
      }
    });
  }

 private:
  // For the fixed line l and the next, or for the last one twice.
  template <int kBytes, int kLines>
  LINDEP_INLINE void write_tile(const Real* lines, Index stride, Index l, double* out,
                                Index out_stride) const {
    using Lanes = VectorOf<Real, kBytes>;
    constexpr int kLanes = kBytes / sizeof(Real);
    const std::array<Index, 2> pair{l, std::min(l + 1, count_ - 1)};
    // Neighbouring vectors have separate sums, so that no addition waits for the one before.
    Lanes totals[kLines][2][2]{};  // NOLINT(modernize-avoid-c-arrays)
    for (Index run = 0; run < n_runs_; ++run) {
#pragma GCC unroll 8
      for (int v = 0; v < kPanelWidth / kLanes; ++v) {
        Lanes first, second, values;
        load(first, &runs_[pair[0] * n_runs_ + run][v * kLanes]);
        load(second, &runs_[pair[1] * n_runs_ + run][v * kLanes]);
#pragma GCC unroll 3
        for (int line = 0; line < kLines; ++line) {
          load(values, lines + line * stride + run * kPanelWidth + v * kLanes);
          totals[line][0][v % 2] += values * first;
          totals[line][1][v % 2] += values * second;
        }
      }
    }
#pragma GCC unroll 6
    for (int e = 0; e < 2 * kLines; ++e) {
      const Lanes both = totals[e / 2][e % 2][0] + totals[e / 2][e % 2][1];
      double sum = 0;
      for (int lane = 0; lane < kLanes; ++lane) sum += both[lane];
      out[e / 2 * out_stride + pair[e % 2]] = sum;
    }
  }

  Index count_ = 0, n_runs_ = 0;
  std::vector<PanelRow<Real>> runs_;  // Line after line, padded with zeros.
};

}  // namespace lindep
