// A sparse tensor's block is a dense row per group plus each sample's few differences from its
// group.
#include <cmath>
#include <numeric>

#include "base/memory.hpp"
#include "lp/quantized/quantized.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

class SparseBlock final : public QuantizedBlock {
 public:
  Index n_weights = 0;
  Index n_groups = 0;
  Indices groups;                // By slot.
  std::vector<float> shared;     // Groups by weights.
  std::vector<Index> starts{0};  // The differences, in CSR form.
  Indices columns;
  std::vector<float> values;

  [[nodiscard]] std::shared_ptr<const Block> part(Positions slots, Positions kept) const override;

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
      const auto* row = shared.data() + g * n_weights;
      vectorized([=, n = n_weights, factor = by_group[g]]() LINDEP_INLINE {
        for (Index k = 0; k < n; ++k) by_weight[k] += factor * row[k];
      });
    }
    return 4 * ssize(shared) + 8 * n_read;
  }

  [[nodiscard]] Index bytes() const override { return 4 * ssize(shared) + 8 * ssize(values); }
};

std::shared_ptr<const Block> SparseBlock::part(Positions slots, Positions kept) const {
  auto block = std::make_shared<SparseBlock>();
  block->n_weights = ssize(kept);
  block->n_groups = n_groups;
  block->groups = gather(groups, slots);
  block->shared.reserve(n_groups * kept.size());
  for (Index g = 0; g < n_groups; ++g) {
    for (const Index k : kept) block->shared.push_back(shared[g * n_weights + k]);
  }

  Indices renumbered(n_weights, -1);
  for (std::int32_t c = 0; c < ssize(kept); ++c) renumbered[kept[c]] = c;
  Index n = 0;
  for (const Index s : slots) {
    block->columns.resize(n + starts[s + 1] - starts[s]);
    block->values.resize(block->columns.size());
    for (Index e = starts[s]; e < starts[s + 1]; ++e) {
      block->values[n] = values[e];
      block->columns[n] = renumbered[columns[e]];
      n += static_cast<Index>(block->columns[n] >= 0);
    }
    block->starts.push_back(n);
  }
  block->columns.resize(n);
  block->values.resize(n);
  return block;
}

}  // namespace

Saddle::Blocks quantize_sparse(const MergedSources& sources, Team& team) {
  const Scores::Shape& shape = sources.shape();
  const Index n_sources = sources.size();
  const auto own_lines = [&](Index k) {
    return sources.lines(k).first(sources.lines(k).size() - shape.n_groups);
  };
  std::vector<Index> starts(shape.n_samples + 1);
  for (Index k = 0; k < n_sources; ++k) {
    for (const Index j : own_lines(k)) ++starts[j + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  // Where each difference goes. All the classes have the same pattern.
  Indices columns(starts.back());
  std::vector<Index> positions;
  std::vector<Index> first_positions;
  std::vector<Index> next(starts);
  for (std::int32_t k = 0; k < n_sources; ++k) {
    first_positions.push_back(ssize(positions));
    for (const Index j : own_lines(k)) columns[positions.emplace_back(next[j]++)] = k;
  }

  const auto size = static_cast<double>(sources.n_lines() * shape.width());
  std::vector<std::shared_ptr<SparseBlock>> blocks(shape.n_classes);
  team.run(shape.n_classes, size, [&](Index l, int) {
    SparseBlock& block = *(blocks[l] = std::make_shared<SparseBlock>());
    block.n_weights = n_sources;
    block.n_groups = shape.n_groups;
    block.groups = shape.group;
    block.shared.resize(shape.n_groups * n_sources);
    block.starts = starts;
    block.columns = columns;
    block.values.resize(columns.size());
  });
  team.run_blocks(n_sources, 256, size, [&](Index begin, Index end, int) {
    const Index width = shape.width();
    const Buffer<double> lines(shape.n_lines() * width);
    for (Index k = begin; k < end; ++k) {
      sources.read(k, lines.data());
      const Index n_own = ssize(own_lines(k));
      for (Index l = 0; l < shape.n_classes; ++l) {
        for (Index i = 0; i < n_own; ++i)
          blocks[l]->values[positions[first_positions[k] + i]] =
              static_cast<float>(lines[i * width + l]);
        for (Index g = 0; g < shape.n_groups; ++g)
          blocks[l]->shared[g * n_sources + k] = static_cast<float>(lines[(n_own + g) * width + l]);
      }
    }
  });
  return {blocks.begin(), blocks.end()};
}

}  // namespace lindep
