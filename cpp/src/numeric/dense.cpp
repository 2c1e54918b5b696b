// BLAS is column-major, so it sees each matrix transposed, and an upper triangle as a lower one.
#include "numeric/dense.hpp"

#include "numeric/blas.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr double kOne = 1;
constexpr double kMinusOne = -1;
constexpr double kZero = 0;

// A size by address, as Fortran takes it; alive until the end of the call that it is written in.
class Size {
 public:
  explicit Size(Index size) : size_(static_cast<int>(size)) {}
  operator const int*() const { return &size_; }  // NOLINT(google-explicit-constructor)

 private:
  int size_;
};

// An odd number of cache lines, so that the rows of a tile fall into different cache sets.
Index padded(Index n) { return 8 * (2 * (ceil_div(n, 8) / 2) + 1); }

}  // namespace

double dot(const double* x, const double* y, Index n) {
  return vectorized([=]() LINDEP_INLINE {
    Quad first{};
    Quad second{};
    Index i = 0;
    for (; i + 8 <= n; i += 8) {
      first += quad(x + i) * quad(y + i);
      second += quad(x + i + 4) * quad(y + i + 4);
    }
    first += second;
    double sum = (first[0] + first[1]) + (first[2] + first[3]);
    for (; i < n; ++i) sum += x[i] * y[i];
    return sum;
  });
}

void add_scaled(double a, const double* x, double* y, Index n) {
  vectorized([=]() LINDEP_INLINE {
#pragma omp simd
    for (Index i = 0; i < n; ++i) y[i] += a * x[i];
  });
}

void gram(const double* a, Index n, Index depth, double* out, Index stride) {
  blas().dsyrk("L", "T", Size(n), Size(depth), &kOne, a, Size(depth), &kZero, out, Size(stride));
}

void add_gram(const double* a, Index n, Index depth, double* out, Index stride) {
  blas().dsyrk("L", "T", Size(n), Size(depth), &kOne, a, Size(depth), &kOne, out, Size(stride));
}

void gram_of_columns(const double* a, Index n, Index depth, double* out, Index stride) {
  blas().dsyrk("L", "N", Size(n), Size(depth), &kOne, a, Size(n), &kZero, out, Size(stride));
}

void cross_product(const double* a, Index m, const double* b, Index n, Index depth, double* out,
                   Index stride) {
  blas().dgemm("N", "T", Size(n), Size(m), Size(depth), &kOne, b, Size(n), a, Size(m), &kZero, out,
               Size(stride));
}

void line_products(Lines a, Lines b, Index depth, double* out, Index stride) {
  blas().dgemm("T", "N", Size(b.count), Size(a.count), Size(depth), &kOne, b.data, Size(b.stride),
               a.data, Size(a.stride), &kZero, out, Size(stride));
}

void add_cross_product(double factor, Lines a, Index m, Lines b, Index n, double* out,
                       Index stride) {
  blas().dgemm("N", "T", Size(n), Size(m), Size(a.count), &factor, b.data, Size(b.stride), a.data,
               Size(a.stride), &kOne, out, Size(stride));
}

Cholesky::Cholesky(Index capacity) : entries_(capacity * padded(capacity)) {}

void Cholesky::resize(Index n) {
  n_ = n;
  stride_ = padded(n);
}

void Cholesky::zero_rows(Index begin, Index end) {
  for (Index i = begin; i < end; ++i) std::fill_n(&(*this)(i, i), n_ - i, 0.0);
}

bool Cholesky::factor(double ridge, Team& team) {
  auto& a = *this;
  for (Index i = 0; i < n_; ++i) a(i, i) *= 1 + ridge;
  const Index tile = n_ < 1500 ? 96 : 192;
  const Size stride(stride_);
  for (Index k = 0; k < n_; k += tile) {
    const Size depth(std::min(tile, n_ - k));
    int failure = 0;
    blas().dpotrf("L", depth, &a(k, k), stride, &failure);
    if (failure != 0) return false;
    const Index next = k + tile;
    const Index rest = std::max<Index>(n_ - next, 0);
    const auto area = static_cast<double>(rest * tile);
    team.run_blocks(rest, tile, area * 16, [&](Index begin, Index end, int) {
      blas().dtrsm("R", "L", "T", "N", Size(end - begin), depth, &kOne, &a(k, k), stride,
                   &a(k, next + begin), stride);
    });
    team.run_blocks(rest, tile, area * static_cast<double>(rest), [&](Index begin, Index end, int) {
      const Index row = next + begin;
      const Index right = next + end;
      blas().dsyrk("L", "N", Size(end - begin), depth, &kMinusOne, &a(k, row), stride, &kOne,
                   &a(row, row), stride);
      if (right == n_) return;
      blas().dgemm("N", "T", Size(n_ - right), Size(end - begin), depth, &kMinusOne, &a(k, right),
                   stride, &a(k, row), stride, &kOne, &a(row, right), stride);
    });
  }
  return true;
}

void Cholesky::whiten(double* lines, Index count, Index first) const {
  // BLAS multiplies faster than it solves, so only the diagonal tiles are solved.
  constexpr Index kTile = 64;
  const Size stride(stride_);
  for (Index k = first; k < n_; k += kTile) {
    const Index size = std::min(kTile, n_ - k);
    const double* tile = &entries_[k * stride_ + k];
    blas().dtrsm("L", "L", "N", "N", Size(size), Size(count), &kOne, tile, stride, lines + k,
                 Size(n_));
    if (k + size == n_) break;
    blas().dgemm("N", "N", Size(n_ - k - size), Size(count), Size(size), &kMinusOne, tile + size,
                 stride, lines + k, Size(n_), &kOne, lines + k + size, Size(n_));
  }
}

void Cholesky::solve(double* lines, Index count) const {
  whiten(lines, count);
  blas().dtrsm("L", "L", "T", "N", Size(n_), Size(count), &kOne, entries_.data(), Size(stride_),
               lines, Size(n_));
}

void Cholesky::solve(double* rhs) const {
  if (n_ == 0) return;
  for (const char* transpose : {"N", "T"}) {
    blas().dtrsv("L", transpose, "N", Size(n_), entries_.data(), Size(stride_), rhs, Size(1));
  }
}

}  // namespace lindep
