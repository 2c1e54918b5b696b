// p[j, k, l] is about centre[l, k] + scale[l, k] * q[l, j, k], with q in [-127, 127].
//
// Each (class, sample) is a contiguous row over the sources. Only about two in every L rows carry a
// dual, and the screen reads little else.
#include <cmath>
#include <tuple>
#include <utility>

#include "linalg/dense.hpp"
#include "lp/quantized/quantized.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

using Byte = std::int8_t;
using Bytes = Byte __attribute__((vector_size(16)));
using Ints = std::int32_t __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(32)));
using Words = std::int32_t __attribute__((vector_size(16)));

constexpr Index kLane = 16;  // Rows are padded to a multiple of this, with anything.
constexpr Index kTile = 64;  // Sources quantised together: one cache line of each row.
constexpr double kLevels = 127;
constexpr double kShortLevels = 32767;
constexpr Index kExactTerms = 512;  // This many products of a byte and a short fit in 32 bits.

class ByteBlock final : public QuantizedBlock {
 public:
  std::vector<Byte*> rows;
  std::shared_ptr<Buffer<Byte>> storage;  // Shared by the parts that keep every column.
  Vector centres, scales;

  // Makes room for this many rows, each as long as `scales`.
  void allocate(Index n_rows) {
    const Index stride = round_up(ssize(scales), ssize(scales) > 4 * kTile ? kTile : kLane);
    storage = std::make_shared<Buffer<Byte>>(n_rows * stride);
    rows.resize(n_rows);
    for (Index r = 0; r < n_rows; ++r) rows[r] = storage->data() + r * stride;
  }

  [[nodiscard]] std::shared_ptr<const Block> part(Positions slots,
                                                  Positions columns) const override;
  void multiply(const double* weights, double* by_slot) const override;
  Index add_transposed(const double* by_slot, double* by_weight) const override;
  [[nodiscard]] Index bytes() const override { return ssize(rows) * padded(); }

 private:
  [[nodiscard]] Index padded() const { return round_up(ssize(scales), kLane); }
};

// In integers: a processor multiplies and adds sixteen pairs of shorts in one instruction.
void ByteBlock::multiply(const double* weights, double* by_slot) const {
  const Index n = ssize(scales);
  const Index n_rows = ssize(rows);
  const Index length = padded();
  const double constant = dot(centres.data(), weights, n);
  std::vector<std::int16_t> shorts(length);
  widely_vectorized(
      [=, scale = scales.data(), row = rows.data(), w = shorts.data()]() LINDEP_INLINE {
        double largest = 1e-300;
#pragma omp simd reduction(max : largest)
        for (Index k = 0; k < n; ++k) {
          const double size = std::abs(scale[k] * weights[k]);
          largest = size > largest ? size : largest;
        }
        const double unit = largest / kShortLevels;
        for (Index k = 0; k < n; ++k) {
          const double levels = scale[k] * weights[k] * (1 / unit);
          w[k] = static_cast<std::int16_t>(static_cast<int>(levels + (kShortLevels + 1.5)) - 32768);
        }
        for (Index r = 0; r < n_rows; r += 4) {
          const auto at = [=](Index i) { return std::min(r + i, n_rows - 1); };
          const Byte* a = row[at(0)];
          const Byte* b = row[at(1)];
          const Byte* c = row[at(2)];
          const Byte* d = row[at(3)];
          Quad totals{};
          for (Index first = 0; first < length; first += kExactTerms) {
            std::int32_t sum_a = 0;
            std::int32_t sum_b = 0;
            std::int32_t sum_c = 0;
            std::int32_t sum_d = 0;
            const Index count = std::min(length - first, kExactTerms) / kLane * kLane;
            for (Index i = 4; i < 8; ++i) prefetch(row[at(i)] + first, count);
            for (Index k = first; k < first + count; ++k) {
              sum_a += w[k] * std::int16_t{a[k]};
              sum_b += w[k] * std::int16_t{b[k]};
              sum_c += w[k] * std::int16_t{c[k]};
              sum_d += w[k] * std::int16_t{d[k]};
            }
            totals += __builtin_convertvector(Words{sum_a, sum_b, sum_c, sum_d}, Quad);
          }
          for (Index i = 0; i < 4; ++i) by_slot[at(i)] = constant + unit * totals[i];
        }
      });
}

Index ByteBlock::add_transposed(const double* by_slot, double* by_weight) const {
  std::vector<const Byte*> used(rows.size() + 4);
  std::vector<float> factors(rows.size() + 4);
  Index n_used = 0;
  double constant = 0;
  for (Index r = 0; r < ssize(rows); ++r) {
    used[n_used] = rows[r];
    factors[n_used] = static_cast<float>(by_slot[r]);
    constant += by_slot[r];
    n_used += static_cast<Index>(by_slot[r] != 0);
  }
  if (n_used == 0) return 0;
  std::fill_n(used.begin() + n_used, 3, used[0]);
  std::fill_n(factors.begin() + n_used, 3, 0.0F);

  const Index n = ssize(scales);
  const Index length = padded();
  std::vector<float> sums(length);
  vectorized([=, row = used.data(), factor = factors.data(), sum = sums.data(),
              scale = scales.data(), centre = centres.data()]() LINDEP_INLINE {
    for (Index r = 0; r < n_used; r += 4) {
      const std::array from{row[r], row[r + 1], row[r + 2], row[r + 3]};
      const std::array by{factor[r], factor[r + 1], factor[r + 2], factor[r + 3]};
      for (Index k = 0; k < length; k += 8) {
        Floats total;
        std::memcpy(&total, sum + k, sizeof total);
        for (int i = 0; i < 4; ++i) {
          const Byte* q = from[i] + k;
          total += by[i] * __builtin_convertvector(
                               Ints{q[0], q[1], q[2], q[3], q[4], q[5], q[6], q[7]}, Floats);
        }
        std::memcpy(sum + k, &total, sizeof total);
      }
    }
    for (Index k = 0; k < n; ++k) by_weight[k] += centre[k] * constant + scale[k] * sum[k];
  });
  return n_used * length;
}

std::shared_ptr<const Block> ByteBlock::part(Positions slots, Positions columns) const {
  auto block = std::make_shared<ByteBlock>();
  block->centres = gather(centres, columns);
  block->scales = gather(scales, columns);
  if (columns.size() == scales.size()) {
    block->rows = gather(rows, slots);
    block->storage = storage;
    return block;
  }
  block->allocate(ssize(slots));
  for (Index r = 0; r < ssize(slots); ++r) {
    const Byte* from = rows[slots[r]];
    Byte* to = block->rows[r];
    for (const Index column : columns) *to++ = from[column];
    std::fill(to, block->rows[r] + block->padded(), 0);
  }
  return block;
}

// Four rounds of a perfect shuffle transpose sixteen rows of sixteen bytes.
LINDEP_INLINE inline void transpose(std::array<Bytes, kLane>& rows) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const std::array<Bytes, kLane> old = rows;
#pragma GCC unroll 8
    for (Index i = 0; i < kLane / 2; ++i) {
      const Bytes a = old[i];
      const Bytes b = old[i + kLane / 2];
      rows[2 * i] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      rows[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                                14, 30, 15, 31);
    }
  }
}

// Fills consecutive columns of a block. The tensor serves columns and the block keeps rows, so
// the columns are collected in a tile, which is transposed when it is full.
class ColumnWriter {
 public:
  ColumnWriter(ByteBlock& block, Index first)
      : block_(block),
        height_(ssize(block.rows)),
        stride_(round_up(height_, 128) + 64),  // Odd in cache lines, against conflicts.
        first_(first),
        next_(first),
        tile_(std::min(kTile, round_up(ssize(block.scales), kLane)) * stride_) {}

  [[nodiscard]] Index next() const { return next_; }

  void add(const double* scores) {
    Byte* to = &tile_[next_ % kTile * stride_];
    std::tie(block_.centres[next_], block_.scales[next_]) =
        widely_vectorized([=, n = height_]() LINDEP_INLINE {
          double low = n > 0 ? scores[0] : 0;
          double high = low;
#pragma omp simd reduction(min : low) reduction(max : high)
          for (Index j = 0; j < n; ++j) {
            low = scores[j] < low ? scores[j] : low;
            high = scores[j] > high ? scores[j] : high;
          }
          const double centre = (low + high) / 2;
          const double scale = (high - low) / (2 * kLevels) + 1e-300;
#pragma omp simd
          for (Index j = 0; j < n; ++j) {
            const double levels = (scores[j] - centre) * (1 / scale);
            to[j] = static_cast<Byte>(static_cast<int>(levels + (kLevels + 1.5)) - 128);
          }
          return std::pair(centre, scale);
        });
    if (++next_ % kTile == 0) flush();
  }

  // Writes no other columns than its own, since another thread may have those.
  void flush() {
    vectorized([first = first_, last = next_, height = height_, stride = stride_,
                tile = tile_.data(), rows = block_.rows.data()]() LINDEP_INLINE {
      std::array<Bytes, kLane> square{};
      for (Index r = 0; r < height; r += kLane) {
        for (Index k = first / kLane * kLane; k < last; k += kLane) {
          for (Index i = 0; i < kLane; ++i)
            std::memcpy(&square[i], tile + (k % kTile + i) * stride + r, kLane);
          transpose(square);
          const Index begin = std::max(k, first);
          const Index count = std::min(k + kLane, last) - begin;
          for (Index i = 0; i < std::min(kLane, height - r); ++i) {
            if (count == kLane) {
              std::memcpy(rows[r + i] + k, &square[i], kLane);
            } else {
              std::memcpy(rows[r + i] + begin, reinterpret_cast<Byte*>(&square[i]) + begin - k,
                          count);
            }
          }
        }
      }
    });
    first_ = next_;
  }

 private:
  ByteBlock& block_;
  Index height_, stride_;
  Index first_, next_;  // The columns that are in the tile.
  Buffer<Byte> tile_;
};

}  // namespace

Saddle::Blocks quantize_dense(const MergedSources& sources, const std::vector<Indices>& samples,
                              const std::vector<Indices>& columns, Team& team) {
  const Index n_classes = ssize(samples);
  Index n_slots = 0;
  double n_entries = 0;
  for (Index l = 0; l < n_classes; ++l) {
    n_slots += ssize(samples[l]);
    n_entries += static_cast<double>(samples[l].size() * columns[l].size());
  }
  require_memory(n_entries, "The quantised scores", "Use fewer rows or features.");
  std::vector<std::shared_ptr<ByteBlock>> blocks(n_classes);
  for (Index l = 0; l < n_classes; ++l) {
    blocks[l] = std::make_shared<ByteBlock>();
    blocks[l]->centres.resize(columns[l].size());
    blocks[l]->scales.resize(columns[l].size());
    blocks[l]->allocate(ssize(samples[l]));
  }

  const auto fill = [&](Index begin, Index end, int worker) {
    std::vector<ColumnWriter> writers;
    writers.reserve(n_classes);
    for (Index l = 0; l < n_classes; ++l)
      writers.emplace_back(*blocks[l],
                           std::ranges::lower_bound(columns[l], begin) - columns[l].begin());
    const Buffer<double> values(n_slots);
    std::vector<Scores::Column> requests;
    Vector scratch;
    for (Index k = begin; k < end; ++k) {
      requests.clear();
      for (Index l = 0, used = 0; l < n_classes; ++l) {
        const Index next = writers[l].next();
        if (next == ssize(columns[l]) || columns[l][next] != k) continue;
        requests.push_back({l, samples[l], &values[used]});
        used += ssize(samples[l]);
      }
      if (requests.empty()) continue;
      sources.read_columns(k, requests, scratch);
      for (const Scores::Column& request : requests) writers[request.label].add(request.out);
      if (worker == 0 && (n_slots > 100'000 || k % kTile == 0)) team.poll();
    }
    for (ColumnWriter& writer : writers) writer.flush();
  };
  team.run_blocks(sources.size(), round_up(ceil_div(sources.size(), 32), kTile), n_entries, fill);
  return {blocks.begin(), blocks.end()};
}

}  // namespace lindep
