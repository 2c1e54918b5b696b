// LFDM's sources for sparse columns. A filled cell votes for the classes that had its column:
//
//     score[l] = sum over the row's filled cells k of  weight[l, k] vote[l, k] / sqrt(m)
//
// where m counts the row's filled cells in the view of k. A zero, a missing cell and a class that
// never had the column get no vote, so nothing here is of size K L. If the sizes of the values
// count, a column has a threshold, and other votes above it.
//
// To the fusion, all the columns together are one source. Their weights are already in the votes.
#pragma once

#include <cmath>
#include <optional>

#include "lindep/options.hpp"
#include "model/sources.hpp"
#include "numeric/simd.hpp"

namespace lindep {

class Votes final : public Sources {
 public:
  /// Weights are kept in 32 bits, as evenly spaced values from the least to the largest.
  struct WeightScale {
    static constexpr double kSteps = 0xFFFFFFFE;  ///< Even, so that the middle is a value.
    double least = 1, largest = 1;

    [[nodiscard]] std::uint32_t code(double weight) const;
    [[nodiscard]] double weight(std::uint32_t code) const {
      return std::lerp(least, largest, std::min(code / kSteps, 1.0));
    }
  };

  Index n_classes = 0;
  Index n_views = 1;
  Indices starts{0};  ///< Column k has the pairs of a column and a class from `starts[k]` on.
  std::vector<std::uint16_t> views;    ///< By column, or none if there is one view.
  Vector thresholds;                   ///< By column, or none.
  std::vector<std::uint16_t> classes;  ///< By pair, ascending within a column.
  std::vector<float> votes;            ///< By pair, and then again for the values above thresholds.

  // These describe the fit, and change no score.
  std::optional<Link> link;  ///< Empty for a blend of both.
  WeightScale scale;
  std::vector<std::uint32_t> weights;  ///< By pair.
  Vector unseen_weights;               ///< By class, for the columns that it never had.

  [[nodiscard]] Index n_columns() const { return ssize(starts) - 1; }
  [[nodiscard]] bool has_votes(Index column) const { return starts[column] < starts[column + 1]; }

  /// The first that has votes, or else the last.
  [[nodiscard]] Index first_column() const {
    return std::upper_bound(starts.begin(), starts.end() - 1, 0) - starts.begin() - 1;
  }

  /// Calls `visit(column, factor)` on each of a row's cells that votes, for `add`. `x` is stored by
  /// rows.
  template <class Visit>
  void for_each_cell(const MatrixView& x, Index row, Arena& arena, const Visit& visit) const {
    const Arena::Scope scope(arena);
    auto* factors = arena.zeros<double>(n_views);
    const auto for_each = [&](const auto& use) {
      for_each_nonzero(x, row, row + 1, [&](Index, Index k, double value) {
        if (has_votes(k) && !std::isnan(value))
          use(k, value, factors[views.empty() ? 0 : views[k]]);
      });
    };
    for_each([&](Index k, double, double& count) {
      ++count;
      __builtin_prefetch(&classes[starts[k]]);
      __builtin_prefetch(&votes[starts[k]]);
    });
    for (double& factor : std::span(factors, n_views))
      factor = 1 / std::sqrt(std::max(factor, 1.0));
    for_each(visit);
  }

  /// Calls `visit(i, label)` on the pairs of a column, which begin at `first`. The calls must not
  /// depend on each other.
  template <class Visit>
  LINDEP_INLINE void for_each_class(Index first, Index size, const Visit& visit) const {
    if (size == n_classes && size >= 4) {
#pragma omp simd
      for (Index i = 0; i < size; ++i) visit(i, i);
    } else {
      for (Index i = 0; i < size; ++i) visit(i, classes[first + i]);
    }
  }

  /// Adds a cell's votes, times a factor, to a line of class scores.
  void add(Index column, double value, double factor, double* line) const {
    const bool is_high = !thresholds.empty() && value > thresholds[column];
    const float* own = votes.data() + (is_high ? classes.size() : 0) + starts[column];
    for_each_class(starts[column], starts[column + 1] - starts[column],
                   [=](Index i, Index l) { line[l] += factor * own[i]; });
  }

  /// Adds those of a whole row.
  void add_row(const MatrixView& x, Index row, double* line, Arena& arena) const;

  /// The part of the section that the scores need.
  void write_votes(format::Writer& out) const;
  void read_votes(format::Reader& in, Index classes_in_all);

  [[nodiscard]] Index size() const override { return 1; }
  [[nodiscard]] bool reads(Index n) const override { return n == n_columns(); }
  void check(const Input& input, Positions columns) const override { validate(input.x, columns); }
  void write_scores(const Input& input, double* out, Team& team) const override;
  void write_probabilities(const Input& input, double* out, Team& team) const override;
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector factors) const override;
  void share_out(const Input& input, const Terms& part, Team& team) const override;

  [[nodiscard]] std::string_view tag() const override { return "votes"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Sources> read(format::Reader& in, format::Size size, Link link);
};

}  // namespace lindep
