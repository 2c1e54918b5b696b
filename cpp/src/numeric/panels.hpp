// Products of lines with a fixed matrix, without BLAS.
//
// The matrix is held in panels of 16 columns, each of them row after row, so that a tile of results
// stays in registers. An entry's terms are added in one order however many lines are given at once,
// so a row gets the same bits alone as in a batch.
#pragma once

#include <cstring>

#include "base/support.hpp"
#include "numeric/simd.hpp"

namespace lindep {

constexpr Index kPanelWidth = 16;

template <class Stored>
class Panels {
 public:
  Panels() = default;

  /// From `count` lines of `depth` values, which become the columns.
  template <class Value>
  Panels(const Value* lines, Index count, Index depth)
      : count_(count), depth_(depth), values_(round_up(count, kPanelWidth) * depth) {
    for (Index first = 0; first < count; first += kPanelWidth) {
      for (Index k = 0; k < depth; ++k) {
        for (Index j = first; j < std::min(first + kPanelWidth, count); ++j)
          values_[first * depth + k * kPanelWidth + j - first] =
              static_cast<Stored>(lines[j * depth + k]);
      }
    }
  }

  [[nodiscard]] Index count() const { return count_; }

  /// Row k of the panel that starts at the column `first`.
  [[nodiscard]] const Stored* row(Index first, Index k) const {
    return &values_[first * depth_ + k * kPanelWidth];
  }
  [[nodiscard]] Stored operator()(Index column, Index k) const {
    return row(column - column % kPanelWidth, k)[column % kPanelWidth];
  }

  /// Some lines of `depth` values, against the whole panels from the column `first` to `end`.
  template <class Real>
  struct Task {
    const Real* lines;
    Index n_lines, line_stride;
    Index first, end;
    Real* out;
    Index out_stride;
  };

  /// out[i, j - first] = a sum over k. `term(k, lines[i, k], entries, totals)` adds to a vector of
  /// them, given those columns' entries.
  template <class Real, class Term>
  void sum(const Task<Real>& task, Term term) const {
    constexpr Index kDepthBlock = 256;  // So much of a panel stays in the first-level cache.
    for (Index i = 0; i < task.n_lines; ++i)
      std::fill_n(task.out + i * task.out_stride, round_up(task.end - task.first, kPanelWidth),
                  Real{0});
    with_vector_bytes([=, this](auto bytes) LINDEP_INLINE {
      constexpr int kMostLines = std::clamp<int>(12 * bytes / (kPanelWidth * sizeof(Real)), 1, 8);
      for (Index k = 0; k < depth_; k += kDepthBlock) {
        for (Index j = task.first; j < task.end; j += kPanelWidth) {
          Index i = 0;
          const auto tiles = [&](auto n_lines) LINDEP_INLINE {
            for (; i + n_lines <= task.n_lines; i += n_lines)
              add_tile<bytes, n_lines>(task, i, j, k, std::min(k + kDepthBlock, depth_), term);
          };
          tiles(std::integral_constant<int, kMostLines>());
          if constexpr (kMostLines > 2) tiles(std::integral_constant<int, 2>());
          if constexpr (kMostLines > 1) tiles(std::integral_constant<int, 1>());
        }
      }
    });
  }

  template <class Real>
  void multiply(const Task<Real>& task) const {
    sum(task, [](Index, Real value, const auto& entries, auto& total)
                  LINDEP_INLINE { total += value * entries; });
  }

 private:
  template <int kBytes, int kLines, class Real, class Term>
  LINDEP_INLINE void add_tile(const Task<Real>& task, Index i, Index j, Index begin, Index end,
                              Term term) const {
    constexpr int kLanes = kBytes / sizeof(Real);
    constexpr int kVectors = kPanelWidth / kLanes;
    // NOLINTBEGIN(modernize-use-using, modernize-avoid-c-arrays): both would drop the attributes.
    typedef Real Lanes __attribute__((vector_size(kBytes)));
    Lanes totals[kLines][kVectors]{};
    const Stored* from = row(j, begin);
    const Real* lines = task.lines + i * task.line_stride;
    for (Index k = begin; k < end; ++k, from += kPanelWidth) {
      Lanes entries[kVectors];
      // NOLINTEND(modernize-use-using, modernize-avoid-c-arrays)
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane) entries[v][lane] = from[v * kLanes + lane];
      }
#pragma GCC unroll 8
      for (int line = 0; line < kLines; ++line) {
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v)
          term(k, lines[line * task.line_stride + k], entries[v], totals[line][v]);
      }
    }
#pragma GCC unroll 8
    for (int line = 0; line < kLines; ++line) {
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        Real* out = task.out + (i + line) * task.out_stride + j - task.first + v * kLanes;
        Lanes before;
        std::memcpy(&before, out, kBytes);
        before += totals[line][v];
        std::memcpy(out, &before, kBytes);
      }
    }
  }

  Index count_ = 0, depth_ = 0;
  std::vector<Stored> values_;
};

}  // namespace lindep
