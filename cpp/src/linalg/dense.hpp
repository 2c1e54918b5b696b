// Dense linear algebra by BLAS. Matrices are row-major.
#pragma once

#include "base/memory.hpp"
#include "base/team.hpp"
#include "numeric/vectors.hpp"

namespace lindep {

/// The upper triangle of A A' for `a` of shape (n, depth), into `out` with row stride `stride`.
void gram(const double* a, Index n, Index depth, double* out, Index stride);

/// Adds that to `out`.
void add_gram(const double* a, Index n, Index depth, double* out, Index stride);

/// The upper triangle of A' A for `a` of shape (depth, n).
void gram_of_columns(const double* a, Index n, Index depth, double* out, Index stride);

/// A' B for `a` of shape (depth, m) and `b` of shape (depth, n).
void cross_product(const double* a, Index m, const double* b, Index n, Index depth, double* out,
                   Index stride);

/// Some lines of a matrix, `stride` apart.
template <class Real>
struct Lines {
  const Real* data;
  Index count;
  Index stride;
};

/// A B', over the first `depth` entries of each line.
template <class Real>
void line_products(Lines<Real> a, Lines<Real> b, Index depth, Real* out, Index stride);

/// Adds `factor` times A' B, over the first m entries of a's lines and the first n of b's.
template <class Real>
void add_cross_product(double factor, Lines<Real> a, Index m, Lines<Real> b, Index n, Real* out,
                       Index stride);

/// A symmetric positive definite matrix, given by its upper triangle and factored in place.
template <class Real>
class CholeskyOf {
 public:
  explicit CholeskyOf(Index capacity);

  /// Starts a new n by n matrix, with n at most the capacity. Its entries are for the caller to
  /// set.
  void resize(Index n);

  /// The same for a smaller matrix, which leaves every entry where it is.
  void keep_first(Index n) { n_ = n; }
  void zero_rows(Index begin, Index end);
  [[nodiscard]] Index stride() const { return stride_; }
  Real& operator()(Index row, Index column) { return entries_[row * stride_ + column]; }

  /// Factors the matrix, its diagonal grown by the share `ridge`. False if it is not definite.
  [[nodiscard]] bool factor(double ridge, Team& team);
  void solve(Real* rhs) const;

  /// The same for `count` consecutive lines of n entries.
  void solve(Real* lines, Index count) const;

  /// Writes the upper triangle of the inverse, in lines of n. `scratch` has room for as many.
  void invert(Real* out, Real* scratch) const;

  /// With the matrix as R' R, multiplies each line by the inverse of R'. Dot products of such lines
  /// are then products through the matrix's inverse. All must be zero before the entry `first`.
  void whiten(Real* lines, Index count, Index first = 0) const;

 private:
  Buffer<Real> entries_;
  Index n_ = 0;
  Index stride_ = 0;
};

using Cholesky = CholeskyOf<double>;

}  // namespace lindep
