#include "lp/problem/exact_block.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "numeric/simd.hpp"

namespace lindep {

// Four rows at a time, here and below: the vector is then read once for all of them.
void DenseBlock::multiply(const double* weights, double* by_slot) const {
  const Index whole_slots = n_slots_ / 4 * 4;
  vectorized([=, n = n_weights_, entries = entries_.data()]() LINDEP_INLINE {
    for (Index s = 0; s < whole_slots; s += 4) {
      const double* rows = entries + s * n;
      Quad sums[4]{};  // NOLINT(modernize-avoid-c-arrays): a template would drop its alignment.
      Index k = 0;
      for (; k + 4 <= n; k += 4) {
        for (Index i = 0; i < 4; ++i) sums[i] += quad(rows + i * n + k) * quad(weights + k);
      }
      for (Index i = 0; i < 4; ++i) {
        double sum = (sums[i][0] + sums[i][1]) + (sums[i][2] + sums[i][3]);
        for (Index rest = k; rest < n; ++rest) sum += rows[i * n + rest] * weights[rest];
        by_slot[s + i] = sum;
      }
    }
  });
  for (Index s = whole_slots; s < n_slots_; ++s) by_slot[s] = dot(row(s), weights, n_weights_);
}

Index DenseBlock::add_transposed(const double* by_slot, double* by_weight) const {
  const Index whole_slots = n_slots_ / 4 * 4;
  vectorized([=, n = n_weights_, entries = entries_.data()]() LINDEP_INLINE {
    for (Index s = 0; s < whole_slots; s += 4) {
      const double* rows = entries + s * n;
      const std::array by{by_slot[s], by_slot[s + 1], by_slot[s + 2], by_slot[s + 3]};
#pragma omp simd
      for (Index k = 0; k < n; ++k) {
        by_weight[k] += by[0] * rows[k] + by[1] * rows[n + k] + by[2] * rows[2 * n + k] +
                        by[3] * rows[3 * n + k];
      }
    }
  });
  for (Index s = whole_slots; s < n_slots_; ++s)
    add_scaled(by_slot[s], row(s), by_weight, n_weights_);
  return bytes();
}

// Centring the rows first avoids subtracting two large matrices.
void DenseBlock::centred_gram(Values theta, double* out, Vector& scratch) const {
  const Index n = n_weights_;
  const double mass = std::reduce(theta.begin(), theta.end());
  scratch.resize(std::max(ssize(scratch), (n_slots_ + 1) * n));
  double* roots = &scratch[n_slots_ * n];
  std::ranges::transform(theta, roots, [](double t) { return std::sqrt(t); });
  for (Index s = 0; s < n_slots_; ++s) {
    const double mean = dot(row(s), theta.data(), n) / mass;
    vectorized([=, from = row(s), to = &scratch[s * n]]() LINDEP_INLINE {
      for (Index k = 0; k < n; ++k) to[k] = (from[k] - mean) * roots[k];
    });
  }
  gram(scratch.data(), n_slots_, n, out, n_slots_);
}

void GroupedBlock::add_column(Positions lines, const double* values, Index stride) {
  lines_.insert(lines_.end(), lines.begin(), lines.end());
  for (Index i = 0; i < ssize(lines); ++i) values_.push_back(values[i * stride]);
  starts_.push_back(ssize(lines_));
}

void GroupedBlock::copy_column(const GroupedBlock& from, Index column) {
  const Index first = from.starts_[column];
  add_column(Positions(from.lines_).subspan(first, from.starts_[column + 1] - first),
             &from.values_[first], 1);
}

std::shared_ptr<const GroupedBlock> GroupedBlock::at(const Indices& slots) const {
  const Index n_groups = n_lines_ - n_slots();
  Indices renumbered(n_lines_, -1);
  scatter(up_to(ssize(slots)), slots, renumbered);
  std::iota(renumbered.end() - n_groups, renumbered.end(), ssize(slots));

  auto part = std::make_shared<GroupedBlock>(gather(groups_, slots), n_groups);
  part->lines_.resize(lines_.size());
  part->values_.resize(values_.size());
  Index n = 0;
  for (Index k = 0; k < n_weights(); ++k) {
    for (Index e = starts_[k]; e < starts_[k + 1]; ++e) {
      part->values_[n] = values_[e];
      part->lines_[n] = renumbered[lines_[e]];
      n += static_cast<Index>(part->lines_[n] >= 0);
    }
    part->starts_.push_back(n);
  }
  part->lines_.resize(n);
  part->values_.resize(n);
  return part;
}

void GroupedBlock::multiply(const double* weights, double* by_slot) const {
  Vector by_line(n_lines_);
  for (Index k = 0; k < n_weights(); ++k) {
    const double weight = weights[k];
    for (Index e = starts_[k]; e < starts_[k + 1]; ++e) by_line[lines_[e]] += values_[e] * weight;
  }
  for (Index s = 0; s < n_slots(); ++s) by_slot[s] = by_line[s] + by_line[group_line(s)];
}

Index GroupedBlock::add_transposed(const double* by_slot, double* by_weight) const {
  Vector by_line(n_lines_);
  for (Index s = 0; s < n_slots(); ++s) by_line[group_line(s)] += by_line[s] = by_slot[s];
  for (Index k = 0; k < n_weights(); ++k) {
    double sum = 0;
    for (Index e = starts_[k]; e < starts_[k + 1]; ++e) sum += values_[e] * by_line[lines_[e]];
    by_weight[k] += sum;
  }
  return bytes();
}

// The Gram matrix of the lines is a sum of small outer products; a slot is the sum of two lines.
void GroupedBlock::centred_gram(Values theta, double* out, Vector& scratch) const {
  scratch.assign(n_lines_ * n_lines_, 0);
  for (Index k = 0; k < n_weights(); ++k) {
    for (Index a = starts_[k], end = starts_[k + 1]; a < end; ++a) {
      double* products = &scratch[lines_[a] * n_lines_];
      const double factor = theta[k] * values_[a];
      for (Index b = a; b < end; ++b) products[lines_[b]] += factor * values_[b];
    }
  }
  const auto product = [&](Index a, Index b) {
    return scratch[std::min(a, b) * n_lines_ + std::max(a, b)];
  };
  const double mass = std::reduce(theta.begin(), theta.end());
  Vector sums(n_slots());
  multiply(theta.data(), sums.data());
  for (Index s = 0; s < n_slots(); ++s) {
    const Index g = group_line(s);
    const double mean = sums[s] / mass;
    for (Index t = s; t < n_slots(); ++t) {
      const Index h = group_line(t);
      out[s * n_slots() + t] =
          product(s, t) + product(s, h) + product(t, g) + product(g, h) - mean * sums[t];
    }
  }
}

std::shared_ptr<const DenseBlock> GroupedBlock::dense() const {
  auto block = std::make_shared<DenseBlock>(n_slots(), n_weights());
  Vector by_line;
  for (Index k = 0; k < n_weights(); ++k) {
    by_line.assign(n_lines_, 0);
    for (Index e = starts_[k]; e < starts_[k + 1]; ++e) by_line[lines_[e]] = values_[e];
    for (Index s = 0; s < n_slots(); ++s) block->row(s)[k] = by_line[s] + by_line[group_line(s)];
  }
  return block;
}

}  // namespace lindep
