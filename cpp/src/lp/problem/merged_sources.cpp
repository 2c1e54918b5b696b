#include "lp/problem/merged_sources.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace lindep {
namespace {

// Sums over sources are taken in a fixed number of chunks, each with its own accumulators.
class ChunkedSums {
 public:
  ChunkedSums(const Scores::Shape& shape, Index n_sources, Index n_sums)
      : shape_(shape),
        n_sources_(n_sources),
        n_sums_(n_sums),
        size_(shape.n_lines() * shape.width()),
        chunks_(std::clamp<Index>(n_sources / 64, 1, 16)) {}

  // Calls `visit(first, last, scratch, sums)` on ranges of at most `step` sources. The sums follow
  // each other, and each has room for every line.
  template <class Visit>
  void run(Index step, Index n_lines, Team& team, const Visit& visit) {
    const Index n_chunks = ssize(chunks_);
    team.run(n_chunks, static_cast<double>(n_lines * shape_.width()), [&](Index chunk, int worker) {
      Vector scratch;
      chunks_[chunk].assign(n_sums_ * size_, 0);
      const Index n_steps = ceil_div(n_sources_, step);
      const Index end = std::min(n_sources_, (chunk + 1) * n_steps / n_chunks * step);
      for (Index k = chunk * n_steps / n_chunks * step; k < end; k += step) {
        visit(k, std::min(k + step, end), scratch, chunks_[chunk].data());
        if (worker == 0 && (size_ > 10'000 || k % 64 < step)) team.poll();
      }
    });
  }

  // One of the sums, classes by samples. It can be asked for once.
  Vector total(Index which) {
    double* sum = &chunks_[0][which * size_];
    for (Index c = 1; c < ssize(chunks_); ++c)
      add_scaled(1, &chunks_[c][which * size_], sum, size_);
    const Index width = shape_.width();
    Vector scores(shape_.n_classes * shape_.n_samples);
    for (Index j = 0; j < shape_.n_samples; ++j) {
      for (Index l = 0; l < shape_.n_classes; ++l) {
        const double shared =
            shape_.n_groups > 0 ? sum[(shape_.n_samples + shape_.group[j]) * width + l] : 0;
        scores[l * shape_.n_samples + j] = sum[j * width + l] + shared;
      }
    }
    return scores;
  }

 private:
  const Scores::Shape& shape_;
  Index n_sources_, n_sums_, size_;
  std::vector<Vector> chunks_;
};

// The transpose of ChunkedSums::total: from classes by samples to padded lines.
Vector by_line(const Scores::Shape& shape, const Vector& by_class) {
  const Index width = shape.width();
  Vector lines(shape.n_lines() * width);
  for (Index j = 0; j < shape.n_samples; ++j) {
    for (Index l = 0; l < shape.n_classes; ++l) {
      const double value = lines[j * width + l] = by_class[l * shape.n_samples + j];
      if (shape.n_groups > 0) lines[(shape.n_samples + shape.group[j]) * width + l] += value;
    }
  }
  return lines;
}

}  // namespace

MergedSources::MergedSources(const Scores& scores, bool merge, Team& team) : scores_(scores) {
  const Index n = shape().n_sources;
  for (Index k = 0; k < n; ++k) n_lines_ += ssize(scores.lines(k));
  const Index n_classes = shape().n_classes;
  const Indices all = up_to(n);
  std::vector<Scores::Summary> summaries(n);
  Vector spreads(n * n_classes);
  ChunkedSums sum(shape(), n, 1);
  sum.run(scores.block_size(), n_lines_, team,
          [&](Index first, Index last, Vector& scratch, double* to) {
            scores.summarise(Positions(all).subspan(first, last - first), &summaries[first],
                             &spreads[first * n_classes], to, scratch);
          });
  plain_scores_ = sum.total(0);

  double asymmetry = 0;
  std::vector<std::uint64_t> fingerprints(n);
  for (Index k = 0; k < n; ++k) {
    largest_ = std::max(largest_, summaries[k].largest);
    asymmetry = std::max(asymmetry, summaries[k].asymmetry);
    fingerprints[k] = merge ? summaries[k].fingerprint : k;
  }
  mirrored_ = shape().n_classes == 2 && asymmetry <= 1e-6 * largest_;
  merge_copies(fingerprints, team);
  spreads_.reserve(n_classes * size());
  for (Index l = 0; l < n_classes; ++l) {
    for (const Index k : firsts_) spreads_.push_back(spreads[k * n_classes + l]);
  }
}

void MergedSources::merge_copies(const std::vector<std::uint64_t>& fingerprints, Team& team) {
  const Index n = shape().n_sources;
  const Index width = shape().width();
  std::vector<std::pair<std::uint64_t, std::int32_t>> order(n);
  for (std::int32_t k = 0; k < n; ++k) order[k] = {fingerprints[k], k};
  std::ranges::sort(order);

  Indices original = up_to(n);
  const Buffer<double> first_lines(shape().n_lines() * width);
  const Buffer<double> lines(shape().n_lines() * width);
  for (Index head = 0, i = 1; i < n; ++i) {
    if (order[i].first != order[head].first) {
      head = i;
      continue;
    }
    const std::int32_t first = order[head].second;
    const std::int32_t k = order[i].second;
    if (i == head + 1) scores_.read(first, first_lines.data());
    scores_.read(k, lines.data());
    bool same = std::ranges::equal(scores_.lines(first), scores_.lines(k));
    for (Index at = 0, end = ssize(scores_.lines(k)) * width; same && at < end; at += width) {
      same = std::equal(&lines[at], &lines[at] + shape().n_classes, &first_lines[at]);
    }
    if (same) original[k] = first;
    team.poll();
  }

  distinct_of_.resize(n);
  n_lines_ = 0;
  for (std::int32_t k = 0; k < n; ++k) {
    if (original[k] == k) {
      distinct_of_[k] = static_cast<std::int32_t>(size());
      firsts_.push_back(k);
      copies_.push_back(0);
      n_lines_ += ssize(scores_.lines(k));
    }
    ++copies_[distinct_of_[k] = distinct_of_[original[k]]];
  }
}

std::vector<MergedSources::Products> MergedSources::evaluate(std::vector<Factors> factors,
                                                             Team& team) const {
  std::vector<Products> products(factors.size());
  std::vector<Scores::Product> whole;  // As they would be for a block that starts at source 0.
  for (Index i = 0; i < ssize(factors); ++i) {
    auto& [weights, coefficients] = factors[i];
    const bool wants_gradient = !coefficients.empty();
    coefficients.resize(shape().n_classes * shape().n_samples);
    coefficients = by_line(shape(), coefficients);
    products[i].weight_gradient.resize(shape().n_classes * size());
    whole.push_back({.weights = weights.empty() ? spreads_.data() : weights.data(),
                     .gradient = products[i].weight_gradient.data(),
                     .class_stride = size(),
                     .coefficients = coefficients.data(),
                     .scores = nullptr,
                     .wants_scores = !weights.empty(),
                     .wants_gradient = wants_gradient});
  }
  ChunkedSums sums(shape(), size(), ssize(factors));
  sums.run(scores_.block_size(), n_lines_, team,
           [&](Index first, Index last, Vector& scratch, double* to) {
             std::vector<Scores::Product> block = whole;
             for (Index i = 0; i < ssize(block); ++i) {
               block[i].weights += first;
               block[i].gradient += first;
               block[i].scores = to + i * shape().n_lines() * shape().width();
             }
             scores_.multiply(Positions(firsts_).subspan(first, last - first), block, scratch);
           });
  for (Index i = 0; i < ssize(factors); ++i) products[i].scores = sums.total(i);
  return products;
}

}  // namespace lindep
