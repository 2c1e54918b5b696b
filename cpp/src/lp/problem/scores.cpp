#include "lp/problem/scores.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr Index kTogether = 4;        // Sources whose weights and gradients fit in registers.
constexpr Index kBatchEntries = 768;  // Of each, so that all four fit in the first-level cache.

// Adds to a product some lines of consecutive sources, each source's `stride` after the last's.
template <Index kSources>
void accumulate(Scores::Product product, Index first_source, Positions numbers, const double* lines,
                Index stride, Index n_classes) {
  vectorized([=]() LINDEP_INLINE {
    const Index width = line_width(n_classes);
    for (Index l = 0; l < width; l += 4) {
      const Index lanes = std::min<Index>(4, n_classes - l);
      const auto position = [=](Index c, Index k) {
        return (l + c) * product.class_stride + first_source + k;
      };
      // NOLINTBEGIN(modernize-avoid-c-arrays): a template would drop their alignment.
      Quad weights[kSources];
      Quad gradients[kSources]{};
      // NOLINTEND(modernize-avoid-c-arrays)
      for (Index k = 0; k < kSources; ++k) {
        const auto at = [&](Index c) { return c < lanes ? product.weights[position(c, k)] : 0; };
        weights[k] = Quad{at(0), at(1), at(2), at(3)};
      }
      for (Index i = 0; i < ssize(numbers); ++i) {
        const Index at = numbers[i] * width + l;
        const Quad coefficient = quad(product.coefficients + at);
        Quad score = quad(product.scores + at);
        for (Index k = 0; k < kSources; ++k) {
          const Quad p = quad(lines + k * stride + i * width + l);
          score += weights[k] * p;
          gradients[k] += coefficient * p;
        }
        quad(product.scores + at) = score;
      }
      for (Index k = 0; k < kSources; ++k) {
        const Quad gradient = gradients[k];
        for (Index c = 0; c < lanes; ++c) product.gradient[position(c, k)] += gradient[c];
      }
    }
  });
}

// Adds a source's lines to `sums`. The spread is about the mean of a dense tensor's lines, and for
// a sparse one that of the samples' differences from their groups.
Scores::Summary summarise_lines(const Scores::Shape& shape, Positions numbers, const double* lines,
                                double* spreads, double* sums) {
  const Index width = shape.width();
  const Index n_classes = shape.n_classes;
  const Index n_own = ssize(numbers) - shape.n_groups;
  const double share = 1 / static_cast<double>(shape.n_samples);
  const double centring = shape.n_groups == 0 ? share : 0;
  return vectorized([=]() LINDEP_INLINE {
    Scores::Summary summary;
    for (Index l = 0; l < width; l += 4) {
      Quad largest{};
      Quad total{};
      Quad squares{};
      for (Index i = 0; i < ssize(numbers); ++i) {
        const Quad p = quad(lines + i * width + l);
        quad(sums + numbers[i] * width + l) += p;
        largest = p * p > largest ? p * p : largest;
        if (i >= n_own) continue;
        total += p;
        squares += p * p;
      }
      const Quad variance = share * (squares - centring * total * total);
      const Quad most = largest;
      for (Index c = 0; c < std::min<Index>(4, n_classes - l); ++c) {
        summary.largest = std::max(summary.largest, std::sqrt(most[c]));
        spreads[l + c] = std::sqrt(std::max(variance[c], 0.0));
      }
    }
    // Two classes' scores are enough for a fingerprint.
    for (Index i = 0; i < ssize(numbers); ++i) {
      const double* line = lines + i * width;
      const auto bits = std::bit_cast<std::uint64_t>(line[0] + 0.37 * line[n_classes - 1]);
      summary.fingerprint =
          std::rotl(summary.fingerprint, 23) + (bits + numbers[i]) * 0x9E3779B97F4A7C15U;
      summary.asymmetry = std::max(summary.asymmetry, std::abs(line[0] + line[1]));
    }
    return summary;
  });
}

}  // namespace

// Only a dense tensor's sources share their lines.
Index Scores::block_size() const { return shape_.n_groups == 0 ? kTogether : 1; }

void Scores::summarise(Positions sources, Summary* summaries, double* spreads, double* sums,
                       Vector& scratch) const {
  scratch.resize(std::max(ssize(scratch), shape_.n_lines() * shape_.width()));
  for (Index k = 0; k < ssize(sources); ++k) {
    read(sources[k], scratch.data());
    summaries[k] = summarise_lines(shape_, lines(sources[k]), scratch.data(),
                                   spreads + k * shape_.n_classes, sums);
  }
}

void Scores::multiply(Positions sources, std::span<const Product> products, Vector& scratch) const {
  const Positions all = lines(sources[0]);
  const Index batch =
      shape_.n_groups == 0 ? std::max<Index>(kBatchEntries / shape_.width(), 16) : ssize(all);
  const Index stride = batch * shape_.width();
  const Index n = ssize(sources);
  scratch.resize(std::max(ssize(scratch), n * stride));
  for (Index begin = 0; begin < ssize(all); begin += batch) {
    const Positions numbers = all.subspan(begin, std::min(batch, ssize(all) - begin));
    for (Index k = 0; k < n; ++k) read(sources[k], numbers, &scratch[k * stride]);
    for (const Product& product : products) {
      Index k = 0;
      for (; k + kTogether <= n; k += kTogether)
        accumulate<kTogether>(product, k, numbers, &scratch[k * stride], stride, shape_.n_classes);
      for (; k < n; ++k)
        accumulate<1>(product, k, numbers, &scratch[k * stride], stride, shape_.n_classes);
    }
  }
}

// The source is read whole if the requests want enough of it between them.
void Scores::read_columns(Index source, std::span<const Column> columns, Vector& scratch) const {
  const Index width = shape_.width();
  Index n_wanted = 0;
  for (const Column& column : columns) n_wanted += ssize(column.samples);
  const bool whole = n_wanted >= shape_.n_samples;
  scratch.resize(std::max(ssize(scratch), std::min(n_wanted, shape_.n_samples) * width));
  if (whole) read(source, scratch.data());
  for (const auto& [label, samples, out] : columns) {
    if (!whole && !samples.empty()) read(source, samples, scratch.data());
    for (Index i = 0; i < ssize(samples); ++i)
      out[i] = scratch[(whole ? samples[i] : i) * width + label];
  }
}

void Scores::read_by_sample(Index source, double* scratch, double* out) const {
  if (shape_.n_groups == 0) {
    read(source, out);
    return;
  }
  read(source, scratch);
  const Positions numbers = lines(source);
  const Index width = shape_.width();
  const Index n_own = ssize(numbers) - shape_.n_groups;
  for (Index j = 0; j < shape_.n_samples; ++j) {
    std::copy_n(scratch + (n_own + shape_.group[j]) * width, width, out + j * width);
  }
  for (Index i = 0; i < n_own; ++i) {
    for (Index l = 0; l < width; ++l) out[numbers[i] * width + l] += scratch[i * width + l];
  }
}

}  // namespace lindep
