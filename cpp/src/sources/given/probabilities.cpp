#include "sources/given/probabilities.hpp"

#include <algorithm>

#include "base/matrix.hpp"
#include "sources/link.hpp"
#include "sources/row_blocks.hpp"

namespace lindep {

namespace {

void divide_out(const double* priors, Index n_classes, double* line) {
  double total = 0;
  for (Index l = 0; l < n_classes; ++l) total += line[l] = std::max(line[l], 0.0) / priors[l];
  for (Index l = 0; l < n_classes; ++l) line[l] /= total;
}

class WeightedProbabilities final : public WeightedSum {
 public:
  WeightedProbabilities(const GivenProbabilities& sources, Vector weights)
      : sources_(sources), weights_(std::move(weights)) {}

  void add(const MatrixView& x, double* out, Team& team) const override {
    const Index width = line_width(sources_.n_classes());
    add_by_blocks(x.rows, sources_.n_classes(), sources_.size(), out, team,
                  [&](Index begin, Index end, double* lines, double* sums) {
                    std::array<std::int32_t, kMaxBlockRows> rows;
                    std::iota(rows.begin(), rows.begin() + (end - begin), begin);
                    for (Index k = 0; k < sources_.size(); ++k) {
                      sources_.read(x, Positions(rows).first(end - begin), k, lines);
                      add_products(&weights_[k * width], width, lines, (end - begin) * width, sums);
                    }
                  });
  }

 private:
  const GivenProbabilities& sources_;
  Vector weights_;
};

}  // namespace

void check_tensor(const MatrixView& x, Index n_classes) {
  require(is_dense(x), "scores must be dense");
  require(x.columns % n_classes == 0, "scores have ", x.columns, " columns, which is not ",
          n_classes, " classes for each source");
  validate_structure(x);
}

void GivenProbabilities::read(const MatrixView& x, Positions rows, Index source,
                              double* out) const {
  const Index n_classes = n_classes_;
  constexpr Index kBatch = 256;  // The link finds the lines still in the cache.
  constexpr Index kAhead = 16;
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  const double* held = priors_.empty() ? nullptr : &priors_[source * n_classes];
  with_dense(x, [=, link = link_](const auto& dense) {
    const auto* first = dense.values + source * n_classes * dense.column_stride;
    for (Index begin = 0; begin < ssize(rows); begin += kBatch) {
      const Index end = std::min(begin + kBatch, ssize(rows));
      for (Index i = begin; i < end; ++i) {
        __builtin_prefetch(first + rows[std::min(i + kAhead, ssize(rows) - 1)] * dense.row_stride);
        const auto* from = first + rows[i] * dense.row_stride;
        double* line = out + i * width;
        std::fill_n(line + width - 4, 4, prior);
        double sum = 0;
        for (Index l = 0; l < n_classes; ++l) sum += line[l] = from[l * dense.column_stride];
        if (held != nullptr) divide_out(held, n_classes, line);
        if (std::isnan(sum)) std::fill_n(line, n_classes, prior);
      }
      apply_link(link, out + begin * width, end - begin, n_classes);
    }
  });
}

void GivenProbabilities::check(const MatrixView& x) const {
  constexpr double kTolerance = 1e-3;
  check_tensor(x, n_classes_);
  with_dense(x, [&](const auto& dense) {
    for (Index i = 0; i < x.rows; ++i) {
      for (Index source = 0; source < n_sources_; ++source) {
        double sum = 0;
        bool outside = false;
        for (Index k = source * n_classes_; k < (source + 1) * n_classes_; ++k) {
          const double value = dense.values[i * dense.row_stride + k * dense.column_stride];
          outside = outside || value < -kTolerance || value > 1 + kTolerance;
          sum += value;
        }
        require(!outside && (std::isnan(sum) || std::abs(sum - 1) <= kTolerance), "row ", i,
                " of source ", source, " is not probabilities that sum to 1 over the ", n_classes_,
                " classes. Pass logits through a softmax, give raw match scores to ",
                "fit_lfdm, mark a missing score with NaN, and list the classes in ",
                "Targets::classes if the labels lack one.");
      }
    }
  });
}

void GivenProbabilities::write_scores(const MatrixView& x, double* out, Team& team) const {
  team.run_blocks(x.rows, kMaxBlockRows, static_cast<double>(x.rows * x.columns),
                  [&](Index begin, Index end, int) {
                    Vector line(line_width(n_classes_));
                    for (auto row = static_cast<std::int32_t>(begin); row < end; ++row) {
                      for (Index k = 0; k < n_sources_; ++k) {
                        read(x, {&row, 1}, k, line.data());
                        std::copy_n(line.begin(), n_classes_,
                                    out + (row * n_sources_ + k) * n_classes_);
                      }
                    }
                  });
}

std::unique_ptr<WeightedSum> GivenProbabilities::weighted(Vector weights) const {
  return std::make_unique<WeightedProbabilities>(*this, std::move(weights));
}

GivenScores::GivenScores(const GivenProbabilities& sources, const MatrixView& x, Indices rows)
    : sources_(sources), x_(x), rows_(std::move(rows)), every_sample_(up_to(ssize(rows_))) {
  shape_.n_samples = ssize(rows_);
  shape_.n_sources = sources.size();
  shape_.n_classes = sources.n_classes();
}

}  // namespace lindep
