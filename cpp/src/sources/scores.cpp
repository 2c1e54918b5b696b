#include "sources/scores.hpp"

#include <algorithm>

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
      const auto place = [=](Index c, Index k) {
        return (l + c) * product.class_stride + first_source + k;
      };
      // NOLINTBEGIN(modernize-avoid-c-arrays): a template would drop their alignment.
      Quad weights[kSources];
      Quad gradients[kSources]{};
      // NOLINTEND(modernize-avoid-c-arrays)
      for (Index k = 0; k < kSources; ++k) {
        const auto at = [&](Index c) { return c < lanes ? product.weights[place(c, k)] : 0; };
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
        for (Index c = 0; c < lanes; ++c) product.gradient[place(c, k)] += gradient[c];
      }
    }
  });
}

}  // namespace

// Only a dense tensor's sources share their lines.
Index Scores::block_size() const { return shape_.n_groups == 0 ? kTogether : 1; }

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
