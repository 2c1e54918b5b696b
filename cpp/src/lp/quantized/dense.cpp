// p[j, k, l] is about centre[l, k] + scale[l, k] * q[l, j, k], with q in [-127, 127].
//
// Each (class, sample) is a contiguous row over the sources. Only about two in every L rows carry a
// dual, and the screen reads little else.
#include <cmath>
#include <utility>

#include "lp/quantized/quantized.hpp"
#include "numeric/dense.hpp"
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

class ByteBlock final : public Block {
 public:
  std::vector<const Byte*> rows;
  Buffer<Byte> storage;  // Empty if the rows are those of the whole tensor.
  Vector centres, scales;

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

class DenseQuantized final : public QuantizedScores {
 public:
  DenseQuantized(const MergedSources& sources, Team& team);
  [[nodiscard]] std::shared_ptr<const Block> block(Index label, Positions samples,
                                                   Positions sources) const override;

 private:
  void quantize(Index source, const double* lines, Byte* out);
  void store(const Byte* tile, Index tile_stride, Index first, Index count);

  Index n_samples_, n_classes_, n_sources_, stride_;
  Buffer<Byte> bytes_;
  Vector centres_, scales_;
};

DenseQuantized::DenseQuantized(const MergedSources& sources, Team& team)
    : n_samples_(sources.shape().n_samples),
      n_classes_(sources.shape().n_classes),
      n_sources_(sources.size()),
      stride_(round_up(n_sources_, n_sources_ > kTile ? kTile : kLane)),
      bytes_(n_classes_ * n_samples_ * stride_),
      centres_(n_classes_ * n_sources_),
      scales_(centres_.size()) {
  const Index size = n_samples_ * line_width(n_classes_);
  const Index tile_stride = round_up(size, 128) + 64;  // Odd in cache lines, against conflicts.
  std::vector<std::vector<Byte>> tiles(team.size());
  team.run_blocks(n_sources_, kTile, static_cast<double>(size * n_sources_),
                  [&](Index begin, Index end, int worker) {
                    tiles[worker].resize(std::min(kTile, stride_) * tile_stride);
                    const Buffer<double> lines(size);
                    for (Index k = begin; k < end; ++k) {
                      sources.read(k, lines.data());
                      quantize(k, lines.data(), &tiles[worker][(k - begin) * tile_stride]);
                      if (worker == 0) team.poll();
                    }
                    store(tiles[worker].data(), tile_stride, begin, end - begin);
                  });
}

void DenseQuantized::quantize(Index source, const double* lines, Byte* out) {
  const Index width = line_width(n_classes_);
  // Eight lines' worth of each class's factor and offset, so that the second loop is a flat one.
  const Index period = 8 * width;
  Vector maps(2 * period);
  vectorized([=, this, n = n_samples_, factor = maps.data(),
              offset = maps.data() + period]() LINDEP_INLINE {
    for (Index l = 0; l < width; l += 4) {
      Quad low = quad(lines + l);
      Quad high = low;
      for (Index j = 0; j < n; ++j) {
        const Quad p = quad(lines + j * width + l);
        low = p < low ? p : low;
        high = p > high ? p : high;
      }
      const Quad centre = (low + high) / 2;
      const Quad scale = (high - low) / (2 * kLevels) + 1e-300;
      for (Index i = l; i < period; i += width) {
        quad(factor + i) = 1 / scale;
        quad(offset + i) = centre;
      }
      for (Index c = 0; c < std::min<Index>(4, n_classes_ - l); ++c) {
        const Index at = (l + c) * n_sources_ + source;
        centres_[at] = centre[c];
        scales_[at] = scale[c];
      }
    }
    for (Index first = 0; first < n * width; first += period) {
      const Index count = std::min(period, n * width - first);
#pragma omp simd
      for (Index i = 0; i < count; ++i) {
        const double levels = (lines[first + i] - offset[i]) * factor[i];
        out[first + i] = static_cast<Byte>(static_cast<int>(levels + (kLevels + 1.5)) - 128);
      }
    }
  });
}

// Transposes a tile, which has the lines of `count` sources, into the rows.
void DenseQuantized::store(const Byte* tile, Index tile_stride, Index first, Index count) {
  const Index width = line_width(n_classes_);
  vectorized([=, n_samples = n_samples_, n_classes = n_classes_, stride = stride_,
              to = bytes_.data() + first]() LINDEP_INLINE {
    std::array<Bytes, kLane> square{};
    std::array<Byte*, kLane> rows{};
    for (Index at = 0, j = 0, l = 0; j < n_samples; at += kLane) {
      for (Byte*& row : rows) {
        row = l < n_classes && j < n_samples ? to + (l * n_samples + j) * stride : nullptr;
        if (++l == width) l = 0, ++j;
      }
      for (Index k = 0; k < count; k += kLane) {
        for (Index i = 0; i < kLane; ++i)
          std::memcpy(&square[i], tile + (k + i) * tile_stride + at, kLane);
        transpose(square);
        for (Index i = 0; i < kLane; ++i) {
          if (rows[i] != nullptr) std::memcpy(rows[i] + k, &square[i], kLane);
        }
      }
    }
  });
}

std::shared_ptr<const Block> DenseQuantized::block(Index label, Positions samples,
                                                   Positions sources) const {
  auto block = std::make_shared<ByteBlock>();
  const Index n = ssize(sources);
  for (const Index k : sources) {
    block->centres.push_back(centres_[label * n_sources_ + k]);
    block->scales.push_back(scales_[label * n_sources_ + k]);
  }
  block->rows.reserve(samples.size());
  for (const Index j : samples) block->rows.push_back(&bytes_[(label * n_samples_ + j) * stride_]);
  if (n == n_sources_) return block;

  const Index length = round_up(n, kLane);
  block->storage = Buffer<Byte>(ssize(samples) * length);
  Byte* copy = block->storage.data();
  for (const Byte*& row : block->rows) {
    const Byte* from = std::exchange(row, copy);
    for (Index i = 0; i < n; ++i) copy[i] = from[sources[i]];
    std::fill(copy + n, copy + length, 0);
    copy += length;
  }
  return block;
}

}  // namespace

std::unique_ptr<QuantizedScores> quantize_dense(const MergedSources& sources, Team& team) {
  return std::make_unique<DenseQuantized>(sources, team);
}

}  // namespace lindep
