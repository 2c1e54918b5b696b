#include "model/tensor.hpp"

#include <algorithm>

#include "base/matrix.hpp"
#include "numeric/link.hpp"

namespace lindep {

void validate_tensor(const MatrixView& x, Index n_classes) {
  require(is_dense(x), "scores must be dense");
  require(x.columns % n_classes == 0, "scores have ", x.columns, " columns, which is not ",
          n_classes, " classes for each source");
  validate_structure(x);
}

void read_tensor(const MatrixView& x, Positions rows, Index source, Index n_classes, Link link,
                 double* out) {
  constexpr Index kBatch = 256;  // The link finds the lines still in the cache.
  constexpr Index kAhead = 16;
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  with_dense(x, [=](const auto& dense) {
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
        if (std::isnan(sum)) std::fill_n(line, n_classes, prior);
      }
      apply_link(link, out + begin * width, end - begin, n_classes);
    }
  });
}

TensorScores::TensorScores(const MatrixView& x, Indices rows, Index n_classes, Link link)
    : x_(x), rows_(std::move(rows)), link_(link), every_sample_(up_to(ssize(rows_))) {
  validate_tensor(x, n_classes);
  shape_.n_samples = ssize(rows_);
  shape_.n_sources = x.columns / n_classes;
  shape_.n_classes = n_classes;
}

}  // namespace lindep
