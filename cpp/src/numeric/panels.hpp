// Products of lines with a fixed matrix, without BLAS.
//
// The matrix is held in panels of 16 columns, each of them row after row, so that a tile of results
// stays in registers. An entry's terms are added in one order however many lines are given at once,
// so a row gets the same bits alone as in a batch.
#pragma once

#include <array>

#include "base/support.hpp"
#include "numeric/lanes.hpp"

namespace lindep {

constexpr Index kPanelWidth = 16;

/// Aligned, so that no vector of it straddles two cache lines.
template <class T>
struct alignas(std::min<std::size_t>(kPanelWidth * sizeof(T), 64)) PanelRow
    : std::array<T, kPanelWidth> {};

/// Some lines of a value for each row of a matrix, against its whole panels from the column `first`
/// to `end`.
template <class Real>
struct PanelTask {
  const Real* lines;
  Index n_lines, line_stride;
  Index first, end;
  Real* out;
  Index out_stride;
};

template <class Stored>
class Panels {
 public:
  Panels() = default;

  /// From `count` lines of `depth` values, which become the columns. They are stored as multiples
  /// of `unit`, a power of two.
  Panels(const float* lines, Index count, Index depth, float unit = 1)
      : depth_(depth), unit_(unit), rows_(ceil_div(count, kPanelWidth) * depth) {
    for (Index first = 0; first < count; first += kPanelWidth) {
      for (Index k = 0; k < depth; ++k) {
        for (Index j = first; j < std::min(first + kPanelWidth, count); ++j)
          rows_[position(j, k)][j - first] = static_cast<Stored>(lines[j * depth + k] * (1 / unit));
      }
    }
  }

  [[nodiscard]] float operator()(Index column, Index k) const {
    return unit_ * rows_[position(column, k)][column % kPanelWidth];
  }

  /// Writes row k, as far as the panel that has the last of `count` columns.
  template <class Real>
  void read_row(Index k, Index count, Real* out) const {
    for (Index first = 0; first < count; first += kPanelWidth) {
      for (const Stored value : rows_[position(first, k)]) *out++ = unit_ * value;
    }
  }

  /// out[i, j - first] = `unit` times a sum over k. `term(k, lines[i, k], entries, totals)` adds to
  /// a vector of them, given those columns' stored entries.
  template <class Real, class Term>
  void sum(const PanelTask<Real>& task, Term term) const {
    with_vector_bytes([=, this](auto bytes) LINDEP_INLINE {
      constexpr int kLanes = bytes / sizeof(Real);
      constexpr int kVectors = std::min<int>(kPanelWidth / kLanes, 2);
      constexpr int kLines = kVectors == 2 ? 6 : 8;
      constexpr Index kBlock = 1024 / sizeof(Real);  // Rows that fill half the first-level cache.
      const Index n_tall = task.n_lines - task.n_lines % kLines;
      for (Index begin = 0; begin < depth_; begin += kBlock) {
        const Index end = std::min(begin + kBlock, depth_);

        // Tall tiles are bound by arithmetic, so the entries are converted once for all of them.
        for (Index j = task.first; j < task.end && n_tall > 0; j += kPanelWidth) {
          std::array<PanelRow<Real>, kBlock> block;
          const PanelRow<Stored>* from = &rows_[position(j, begin)];
          for (Index k = 0; k < end - begin; ++k) {
#pragma GCC unroll 8
            for (Index c = 0; c < kPanelWidth; c += kLanes) {
              VectorOf<Real, bytes> entries;
              load(entries, &from[k][c]);
              store(entries, &block[k][c]);
            }
          }
          for (Index i = 0; i < n_tall; i += kLines) {
            for (Index c = j; c < j + kPanelWidth; c += kVectors * kLanes)
              add_tile<bytes, kLines, kVectors>(task, i, c, begin, end, term,
                                                [&](Index) { return block.data(); });
          }
        }

        // The last lines, or a lone one, read the entries where they lie. Their tiles are wide
        // instead, so that no addition waits for the one before.
        const auto stored = [&](Index column) { return &rows_[position(column, begin)]; };
        for (Index j = task.first; j < task.end && n_tall < task.n_lines; j += 4 * kLanes) {
          Index i = n_tall;
          for (; i + 2 <= task.n_lines; i += 2)
            add_tile<bytes, 2, 4>(task, i, j, begin, end, term, stored);
          if (i < task.n_lines) add_tile<bytes, 1, 4>(task, i, j, begin, end, term, stored);
        }
      }
    });
  }

  template <class Real>
  void multiply(const PanelTask<Real>& task) const {
    sum(task, [](Index, Real value, const auto& entries, auto& total)
                  LINDEP_INLINE { total += value * entries; });
  }

 private:
  [[nodiscard]] Index position(Index column, Index k) const {
    return column / kPanelWidth * depth_ + k;
  }

  // The terms from `begin` to `end`, for the lines from i and the columns from j. `rows_of(column)`
  // points to the row `begin` of that column's panel.
  template <int kBytes, int kLines, int kVectors, class Real, class Term, class Rows>
  LINDEP_INLINE void add_tile(const PanelTask<Real>& task, Index i, Index j, Index begin, Index end,
                              Term term, Rows rows_of) const {
    using Lanes = VectorOf<Real, kBytes>;
    constexpr int kLanes = kBytes / sizeof(Real);
    // A vector beyond the last column repeats the first, and is not written.
    std::array<decltype(rows_of(j)), kVectors> rows;
    for (int v = 0; v < kVectors; ++v)
      rows[v] = rows_of(j + v * kLanes < task.end ? j + v * kLanes : j);
    const Index offset = kVectors * kLanes < kPanelWidth ? j % kPanelWidth : 0;
    const Real* lines = task.lines + i * task.line_stride;
    Lanes totals[kLines][kVectors]{};  // NOLINT(modernize-avoid-c-arrays)
    for (Index k = begin; k < end; ++k) {
      Lanes entries[kVectors];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        load(entries[v], rows[v][k - begin].data() + offset + v * kLanes % kPanelWidth);
#pragma GCC unroll 8
      for (int line = 0; line < kLines; ++line) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v)
          term(k, lines[line * task.line_stride + k], entries[v], totals[line][v]);
      }
    }
#pragma GCC unroll 8
    for (int line = 0; line < kLines; ++line) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        if (j + v * kLanes >= task.end) continue;
        Real* out = task.out + (i + line) * task.out_stride + j - task.first + v * kLanes;
        Lanes sum{};
        if (begin > 0) load(sum, out);
        sum += Real{unit_} * totals[line][v];
        store(sum, out);
      }
    }
  }

  Index depth_ = 0;
  float unit_ = 1;
  std::vector<PanelRow<Stored>> rows_;
};

}  // namespace lindep
