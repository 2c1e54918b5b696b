// The score tensor (samples, sources, classes), served in blocks of sources so that it need
// not exist.
//
// A dense tensor's column has one line of class scores per sample. A sparse tensor sorts its
// samples into groups that mostly share their scores. Its column has a line per group, numbered
// from `n_samples` on, and lines for just those samples that differ, which hold the difference:
//
//     p[j, k, :] = line(n_samples + group[j]) + line(j), or the first term alone.
#pragma once

#include "base/support.hpp"

namespace lindep {

class Scores : Interface {
 public:
  struct Shape {
    Index n_samples = 0;
    Index n_sources = 0;
    Index n_classes = 0;
    Index n_groups = 0;  ///< Zero for a dense tensor.
    Indices group;

    [[nodiscard]] Index n_lines() const { return n_samples + n_groups; }
    [[nodiscard]] Index width() const { return line_width(n_classes); }
  };

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The numbers of a source's lines, ascending.
  [[nodiscard]] virtual Positions lines(Index source) const = 0;

  /// Writes those lines, or any `numbers` of a dense tensor's. Safe to call from several threads.
  virtual void read(Index source, Positions numbers, double* out) const = 0;
  void read(Index source, double* out) const { read(source, lines(source), out); }

  /// Writes one whole line per sample. `scratch` has room for every line.
  void read_by_sample(Index source, double* scratch, double* out) const;

  // The solver makes only the calls below, from several threads at once. Each has a default that
  // goes through `read`; an override must agree with that but for rounding in double precision.
  // `scratch` belongs to the calling thread, and may be resized.

  /// The most sources that `summarise` and `multiply` take. They get them in ascending order.
  [[nodiscard]] virtual Index block_size() const;

  struct Summary {
    std::uint64_t fingerprint = 0;  ///< Sources that share it are compared in full, and merged.
    double largest = 0;             ///< Of all |p|, or a close upper bound.
    double asymmetry = 0;  ///< Likewise of |p[.., 0] + p[.., 1]|, if there are two classes.
  };

  /// Writes a summary for each source, and adds its lines to `sums`, which has a padded line for
  /// each line of the tensor. `spreads`, sources by classes, gets the standard deviation of the
  /// scores over the samples. That only scales steps, so an estimate will do.
  virtual void summarise(Positions sources, Summary* summaries, double* spreads, double* sums,
                         Vector& scratch) const;

  /// One pair of products with a block of sources. With k counting within the block:
  ///
  ///     scores[line, l] += weights[l, k] p[line, k, l]
  ///     gradient[l, k] += coefficients[line, l] p[line, k, l]
  ///
  /// No pointer is null, but a product that is not wanted may be left out.
  struct Product {
    const double* weights;
    double* gradient;
    Index class_stride;          ///< Of those two.
    const double* coefficients;  ///< A padded line for each line of the tensor, like `scores`.
    double* scores;
    bool wants_scores = true;
    bool wants_gradient = true;
  };

  /// Adds to all the products, in double precision.
  virtual void multiply(Positions sources, std::span<const Product> products,
                        Vector& scratch) const;

  /// A request for one class's scores at some samples, which ascend.
  struct Column {
    Index label;
    Positions samples;
    double* out;  ///< One value for each.
  };

  /// Serves requests for one source of a dense tensor. A thread asks for sources in ascending
  /// order.
  virtual void read_columns(Index source, std::span<const Column> columns, Vector& scratch) const;

 protected:
  Shape shape_;
};

}  // namespace lindep
