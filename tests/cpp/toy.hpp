// Small seeded data sets, and what the tests of the public interface do with them.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "lindep/lindep.hpp"

#define CHECK_REFUSED(expression, cause)                                        \
  CHECK_THROWS_WITH_AS(static_cast<void>(expression), doctest::Contains(cause), \
                       std::invalid_argument)

namespace lindep::toy {

struct Data {
  std::vector<double> values;
  std::vector<int> labels;  ///< 1, 2, 3, 1, ...
  Index columns;

  [[nodiscard]] Index rows() const { return std::ssize(labels); }
  [[nodiscard]] MatrixView x() const { return row_major(values.data(), rows(), columns); }
  [[nodiscard]] MatrixView row(Index i) const {
    return row_major(&values[i * columns], 1, columns);
  }
};

/// Columns in turn: continuous, counts, constant, and continuous with gaps. Floats hold them
/// exactly.
inline Data features(unsigned seed, Index rows = 90, Index columns = 8) {
  std::mt19937 random(seed);
  std::normal_distribution<float> noise;
  Data data{{}, {}, columns};
  for (Index i = 0; i < rows; ++i) {
    data.labels.push_back(static_cast<int>(1 + i % 3));
    for (Index k = 0; k < columns; ++k) {
      double value = noise(random) + 2.5F * static_cast<float>((i + k / 4) % 3);
      if (k % 4 == 1) value = std::max(std::floor(value), 0.0);
      if (k % 4 == 2) value = 7;
      data.values.push_back(k % 4 == 3 && i % 7 == 0 ? NAN : value);
    }
  }
  return data;
}

/// Sparse counts, of which each class has its own more often, and then two dense columns.
inline Data words(unsigned seed, Index rows = 90, Index columns = 400) {
  std::mt19937 random(seed);
  std::normal_distribution<float> noise;
  Data data{{}, {}, columns};
  for (Index i = 0; i < rows; ++i) {
    data.labels.push_back(static_cast<int>(1 + i % 3));
    for (Index k = 2; k < columns; ++k) {
      const bool is_filled = k % 50 > 0 && random() % 100 < (k % 3 == i % 3 ? 9U : 2U);
      data.values.push_back(is_filled ? static_cast<double>(1 + random() % 2) : 0);
    }
    for (Index k = 0; k < 2; ++k) data.values.push_back(noise(random) + static_cast<float>(i % 3));
  }
  return data;
}

/// Three classes' probabilities from eight weak classifiers.
inline Data probabilities(unsigned seed, Index rows = 90) {
  const Data train = features(100);
  const Data data = features(seed, rows);
  return {Posteriors(train.x(), train.labels).transform(data.x()), data.labels, 3 * data.columns};
}

/// The non-zeros by rows or by columns, with each line's indices descending.
struct Compact {
  Compact(const Data& data, Compressed by) : rows(data.rows()), columns(data.columns), by(by) {
    const bool by_rows = by == Compressed::rows;
    for (Index line = 0; line < (by_rows ? rows : columns); ++line) {
      for (Index i = by_rows ? columns : rows; i-- > 0;) {
        const double value = data.values[by_rows ? line * columns + i : i * columns + line];
        if (value == 0) continue;
        indices.push_back(i);
        values.push_back(static_cast<float>(value));
      }
      starts.push_back(std::ssize(values));
    }
  }

  [[nodiscard]] MatrixView x() const {
    return by == Compressed::rows
               ? csr(values.data(), indices.data(), starts.data(), rows, columns)
               : csc(values.data(), indices.data(), starts.data(), rows, columns);
  }

  Index rows, columns;
  Compressed by;
  std::vector<float> values;
  std::vector<std::int64_t> indices, starts{0};
};

inline Model lfdm(const FitOptions& options = {}) {
  const Data data = features(0);
  return fit_lfdm(data.x(), data.labels, options);
}

inline Model lcdm(const FitOptions& options = {}) {
  const Data data = probabilities(0);
  return fit_lcdm(data.x(), data.labels, options);
}

inline std::vector<double> scores(const Model& model, const MatrixView& x,
                                  const Control& control = {}) {
  std::vector<double> all(x.rows * model.n_classes());
  model.scores(x, all.data(), control);
  return all;
}

/// The largest difference; NaN if there is one, or if the sizes differ.
inline double distance(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() ? 0 : NAN;
  for (std::size_t i = 0; i < a.size() && !std::isnan(largest); ++i) {
    largest = std::max(std::abs(a[i] - b[i]), largest);
  }
  return largest;
}

}  // namespace lindep::toy
