#include "model/densities/densities.hpp"

#include "base/matrix.hpp"

namespace lindep {

Vector Densities::bandwidths() const {
  Vector all(n_classes * n_columns(), 1.0);
  for (Index k = 0; k < n_columns(); ++k) {
    for (Index l = 0; feature_of[k] >= 0 && l < n_classes; ++l) {
      all[l * n_columns() + k] = is_ranked(feature_of[k])
                                     ? ranked->bandwidths[feature_of[k]]
                                     : feature(feature_of[k]).mixture.bandwidths[l];
    }
  }
  return all;
}

bool Densities::on_ranks() const {
  const auto has_ranks = [](const Feature& f) { return f.ranks.has_value(); };
  const auto has_values = [](const Feature& f) {
    return !f.ranks && f.kind != Feature::Kind::categorical;
  };
  return (ranked || std::ranges::any_of(features, has_ranks)) &&
         std::ranges::none_of(features, has_values);
}

void Densities::transform(const MatrixView& x, std::optional<Link> link, double* out,
                          Team& team) const {
  // The output is dense in any case, so each value first moves to where its posteriors will go.
  const Index row_size = x.columns * n_classes;
  if (!is_dense(x)) {
    for (Index cell = 0; cell < x.rows * x.columns; ++cell) out[cell * n_classes] = 0;
    for_each_nonzero(
        x, [&](Index i, Index k, double value) { out[i * row_size + k * n_classes] = value; });
  }
  const MatrixView dense =
      is_dense(x) ? x : MatrixView{x.rows, x.columns, Dense<double>{out, row_size, n_classes}};

  const Index width = line_width(n_classes);
  const double silent = link ? 0 : 1 / static_cast<double>(n_classes);
  const auto size = static_cast<double>(x.rows * row_size);
  team.run_blocks(x.rows, 32, size, [&](Index begin, Index end, int) {
    Vector values(end - begin);
    Vector lines((end - begin) * width);
    for (Index k = 0; k < x.columns; ++k) {
      if (feature_of[k] < 0) {
        std::ranges::fill(lines, silent);
      } else {
        read_column(dense, k, begin, values);
        read(feature_of[k], values, link, lines.data());
      }
      for (Index i = begin; i < end; ++i) {
        std::copy_n(&lines[(i - begin) * width], n_classes, out + i * row_size + k * n_classes);
      }
    }
  });
}

}  // namespace lindep
