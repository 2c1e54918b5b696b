#include "lp/sources.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "numeric/dense.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

// Sums over sources are taken in a fixed number of chunks, each with its own accumulator.
class ChunkedSum {
 public:
  ChunkedSum(const Scores::Shape& shape, Index n_sources)
      : shape_(shape), n_sources_(n_sources), sums_(std::clamp<Index>(n_sources / 64, 1, 16)) {}

  // Calls `visit(source, buffer, sum)` on each source; both have room for every line.
  template <class Visit>
  void run(Index n_lines, Team& team, const Visit& visit) {
    const Index size = shape_.n_lines() * shape_.width();
    const Index n_chunks = ssize(sums_);
    team.run(n_chunks, static_cast<double>(n_lines * shape_.width()), [&](Index chunk, int worker) {
      const Buffer<double> buffer(size);
      sums_[chunk].assign(size, 0);
      for (Index k = chunk * n_sources_ / n_chunks; k < (chunk + 1) * n_sources_ / n_chunks; ++k) {
        visit(k, buffer.data(), sums_[chunk].data());
        if (worker == 0 && (size > 10'000 || k % 64 == 0)) team.poll();
      }
    });
  }

  // Classes by samples.
  Vector total() {
    Vector& sum = sums_[0];
    for (Index c = 1; c < ssize(sums_); ++c) add_scaled(1, sums_[c].data(), sum.data(), ssize(sum));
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
  Index n_sources_;
  std::vector<Vector> sums_;
};

// The transpose of ChunkedSum::total: from classes by samples to padded lines.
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

struct Summary {
  std::uint64_t fingerprint = 0;
  double largest = 0;
  double asymmetry = 0;
};

// Adds a source's lines to `sum`. Two classes' scores are enough for a fingerprint, since sources
// with equal fingerprints are compared in full.
Summary summarise(Positions numbers, const double* lines, Index n_classes, double* sum) {
  const Index width = line_width(n_classes);
  return vectorized([=]() LINDEP_INLINE {
    Summary summary;
    Quad largest{};
    Quad last_mask{};
    for (Index l = width - 4; l < n_classes; ++l) last_mask[l % 4] = 1;
    for (Index i = 0; i < ssize(numbers); ++i) {
      const double* line = lines + i * width;
      double* to = sum + numbers[i] * width;
      for (Index l = 0; l < width; l += 4) {
        const Quad scores = quad(line + l);
        quad(to + l) += scores;
        const Quad squares = l + 4 < width ? scores * scores : scores * scores * last_mask;
        largest = squares > largest ? squares : largest;
      }
      const auto bits = std::bit_cast<std::uint64_t>(line[0] + 0.37 * line[n_classes - 1]);
      summary.fingerprint =
          (std::rotl(summary.fingerprint, 23) ^ bits) * 0x9E3779B97F4A7C15U + numbers[i];
      summary.asymmetry = std::max(summary.asymmetry, std::abs(line[0] + line[1]));
    }
    summary.largest = std::sqrt(std::max({largest[0], largest[1], largest[2], largest[3]}));
    return summary;
  });
}

}  // namespace

Sources::Sources(const Scores& scores, bool merge, Team& team) : scores_(scores) {
  const Index n = shape().n_sources;
  for (Index k = 0; k < n; ++k) n_lines_ += ssize(scores.lines(k));
  std::vector<Summary> summaries(n);
  ChunkedSum sum(shape(), n);
  sum.run(n_lines_, team, [&](Index k, double* buffer, double* to) {
    scores.read(k, buffer);
    summaries[k] = summarise(scores.lines(k), buffer, shape().n_classes, to);
  });
  plain_scores_ = sum.total();

  double asymmetry = 0;
  std::vector<std::uint64_t> fingerprints(n);
  for (Index k = 0; k < n; ++k) {
    largest_ = std::max(largest_, summaries[k].largest);
    asymmetry = std::max(asymmetry, summaries[k].asymmetry);
    fingerprints[k] = merge ? summaries[k].fingerprint : k;
  }
  mirrored_ = shape().n_classes == 2 && asymmetry <= 1e-6 * largest_;
  merge_copies(fingerprints, team);
}

void Sources::merge_copies(const std::vector<std::uint64_t>& fingerprints, Team& team) {
  const Index n = shape().n_sources;
  const Index width = shape().width();
  std::vector<std::pair<std::uint64_t, std::int32_t>> order(n);
  for (std::int32_t k = 0; k < n; ++k) order[k] = {fingerprints[k], k};
  std::ranges::sort(order);

  Indices original(n);
  std::iota(original.begin(), original.end(), 0);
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

void Sources::evaluate(const Vector& weights, const Vector& coefficients, Vector& scores,
                       Vector& gains, Team& team) const {
  const Index n_classes = shape().n_classes;
  const Index width = shape().width();
  const Index n = size();
  const Vector signs = by_line(shape(), coefficients);
  constexpr Index kBatch = 64;  // Lines that stay in the cache while the classes take turns.
  gains.assign(weights.size(), 0);
  ChunkedSum sum(shape(), n);
  sum.run(n_lines_, team, [&](Index k, double* buffer, double* to) {
    read(k, buffer);
    vectorized([=, numbers = lines(k), sign = signs.data(), weight = weights.data() + k,
                gain = gains.data() + k]() LINDEP_INLINE {
      for (Index first = 0; first < ssize(numbers); first += kBatch) {
        const Index last = std::min(first + kBatch, ssize(numbers));
        for (Index l = 0; l < width; l += 4) {
          const Index lanes = std::min<Index>(4, n_classes - l);
          const auto at_lane = [&](Index c) { return c < lanes ? weight[(l + c) * n] : 0; };
          const Quad w{at_lane(0), at_lane(1), at_lane(2), at_lane(3)};
          Quad g{};
          for (Index i = first; i < last; ++i) {
            const Quad p = quad(buffer + i * width + l);
            const Index at = numbers[i] * width + l;
            quad(to + at) += w * p;
            g += quad(sign + at) * p;
          }
          for (Index c = 0; c < lanes; ++c) gain[(l + c) * n] += g[c];
        }
      }
    });
  });
  scores = sum.total();
}

}  // namespace lindep
