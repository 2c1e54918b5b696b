// A sparse tensor's block is a dense row per group plus each sample's few differences from its
// group.
#include <cmath>
#include <numeric>

#include "base/memory.hpp"
#include "lp/quantized/quantized.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

class SparseBlock final : public Block {
 public:
  Index n_weights = 0;
  Index n_groups = 0;
  Indices groups;                // By slot.
  std::vector<float> shared;     // Groups by weights.
  std::vector<Index> starts{0};  // The differences, in CSR form.
  Indices columns;
  std::vector<float> values;

  void multiply(const double* weights, double* by_slot) const override {
    Vector by_group(n_groups);
    for (Index g = 0; g < n_groups; ++g) {
      by_group[g] =
          vectorized([=, n = n_weights, row = shared.data() + g * n_weights]() LINDEP_INLINE {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (Index k = 0; k < n; ++k) sum += row[k] * weights[k];
            return sum;
          });
    }
    for (Index s = 0; s < ssize(groups); ++s) {
      double sum = by_group[groups[s]];
#pragma omp simd reduction(+ : sum)
      for (Index e = starts[s]; e < starts[s + 1]; ++e) sum += values[e] * weights[columns[e]];
      by_slot[s] = sum;
    }
  }

  Index add_transposed(const double* by_slot, double* by_weight) const override {
    Vector by_group(n_groups);
    Index n_read = 0;
    for (Index s = 0; s < ssize(groups); ++s) {
      const double factor = by_slot[s];
      if (factor == 0) continue;
      by_group[groups[s]] += factor;
      for (Index e = starts[s]; e < starts[s + 1]; ++e) by_weight[columns[e]] += factor * values[e];
      n_read += starts[s + 1] - starts[s];
    }
    for (Index g = 0; g < n_groups; ++g) {
      if (by_group[g] == 0) continue;
      vectorized([=, n = n_weights, row = shared.data() + g * n_weights, factor = by_group[g]]()
                     LINDEP_INLINE {
                       for (Index k = 0; k < n; ++k) by_weight[k] += factor * row[k];
                     });
    }
    return 4 * ssize(shared) + 8 * n_read;
  }

  [[nodiscard]] Index bytes() const override { return 4 * ssize(shared) + 8 * ssize(values); }
};

class SparseQuantized final : public QuantizedScores {
 public:
  SparseQuantized(const MergedSources& sources, Team& team);
  [[nodiscard]] std::shared_ptr<const Block> block(Index label, Positions samples,
                                                   Positions sources) const override;

 private:
  const Scores::Shape& shape_;
  Index n_sources_;
  std::vector<Index> starts_;  // CSR over all lines, so a group's row lists every source in order.
  Indices columns_;
  Buffer<float> values_;  // Classes by entries.
};

SparseQuantized::SparseQuantized(const MergedSources& sources, Team& team)
    : shape_(sources.shape()),
      n_sources_(sources.size()),
      starts_(shape_.n_lines() + 1),
      columns_(sources.n_lines()),
      values_(shape_.n_classes * sources.n_lines()) {
  for (Index k = 0; k < n_sources_; ++k) {
    for (const Index line : sources.lines(k)) ++starts_[line + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

  const Index width = shape_.width();
  const Buffer<double> lines(shape_.n_lines() * width);
  std::vector<Index> next(starts_);
  for (std::int32_t k = 0; k < n_sources_; ++k) {
    sources.read(k, lines.data());
    const Positions numbers = sources.lines(k);
    for (Index l = 0; l < shape_.n_classes; ++l) {
      for (Index i = 0; i < ssize(numbers); ++i)
        values_[l * ssize(columns_) + next[numbers[i]]] = static_cast<float>(lines[i * width + l]);
    }
    for (const Index line : numbers) columns_[next[line]++] = k;
    if (k % 256 == 0) team.poll();
  }
}

std::shared_ptr<const Block> SparseQuantized::block(Index label, Positions samples,
                                                    Positions sources) const {
  const float* values = &values_[label * ssize(columns_)];
  auto block = std::make_shared<SparseBlock>();
  block->n_weights = ssize(sources);
  block->n_groups = shape_.n_groups;
  block->groups = gather(shape_.group, samples);
  block->shared.reserve(shape_.n_groups * sources.size());
  for (Index line = shape_.n_samples; line < shape_.n_lines(); ++line) {
    for (const Index k : sources) block->shared.push_back(values[starts_[line] + k]);
  }

  Indices renumbered(n_sources_, -1);
  for (std::int32_t c = 0; c < ssize(sources); ++c) renumbered[sources[c]] = c;
  Index n = 0;
  for (const Index j : samples) {
    block->columns.resize(n + starts_[j + 1] - starts_[j]);
    block->values.resize(block->columns.size());
    for (Index e = starts_[j]; e < starts_[j + 1]; ++e) {
      block->values[n] = values[e];
      block->columns[n] = renumbered[columns_[e]];
      n += static_cast<Index>(block->columns[n] >= 0);
    }
    block->starts.push_back(n);
  }
  block->columns.resize(n);
  block->values.resize(n);
  return block;
}

}  // namespace

std::unique_ptr<QuantizedScores> quantize_sparse(const MergedSources& sources, Team& team) {
  return std::make_unique<SparseQuantized>(sources, team);
}

}  // namespace lindep
