// BLAS is column-major, so it sees each matrix transposed, and an upper triangle as a lower one.
#include "linalg/dense.hpp"

#include "linalg/blas.hpp"

namespace lindep {
namespace {

template <class Real = double>
constexpr Real kOne = 1;
template <class Real = double>
constexpr Real kMinusOne = -1;
template <class Real = double>
constexpr Real kZero = 0;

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

void gram(const double* a, Index n, Index depth, double* out, Index stride) {
  blas().syrk("L", "T", Size(n), Size(depth), &kOne<>, a, Size(depth), &kZero<>, out, Size(stride));
}

void add_gram(const double* a, Index n, Index depth, double* out, Index stride) {
  blas().syrk("L", "T", Size(n), Size(depth), &kOne<>, a, Size(depth), &kOne<>, out, Size(stride));
}

void gram_of_columns(const double* a, Index n, Index depth, double* out, Index stride) {
  blas().syrk("L", "N", Size(n), Size(depth), &kOne<>, a, Size(n), &kZero<>, out, Size(stride));
}

void cross_product(const double* a, Index m, const double* b, Index n, Index depth, double* out,
                   Index stride) {
  blas().gemm("N", "T", Size(n), Size(m), Size(depth), &kOne<>, b, Size(n), a, Size(m), &kZero<>,
              out, Size(stride));
}

template <class Real>
void line_products(Lines<Real> a, Lines<Real> b, Index depth, Real* out, Index stride) {
  blas<Real>().gemm("T", "N", Size(b.count), Size(a.count), Size(depth), &kOne<Real>, b.data,
                    Size(b.stride), a.data, Size(a.stride), &kZero<Real>, out, Size(stride));
}

template <class Real>
void add_cross_product(double factor, Lines<Real> a, Index m, Lines<Real> b, Index n, Real* out,
                       Index stride) {
  const auto scale = static_cast<Real>(factor);
  blas<Real>().gemm("N", "T", Size(n), Size(m), Size(a.count), &scale, b.data, Size(b.stride),
                    a.data, Size(a.stride), &kOne<Real>, out, Size(stride));
}

template <class Real>
CholeskyOf<Real>::CholeskyOf(Index capacity) : entries_(capacity * padded(capacity)) {}

template <class Real>
void CholeskyOf<Real>::resize(Index n) {
  n_ = n;
  stride_ = padded(n);
}

template <class Real>
void CholeskyOf<Real>::zero_rows(Index begin, Index end) {
  for (Index i = begin; i < end; ++i) std::fill_n(&(*this)(i, i), n_ - i, Real{0});
}

template <class Real>
bool CholeskyOf<Real>::factor(double ridge, Team& team) {
  auto& a = *this;
  for (Index i = 0; i < n_; ++i) a(i, i) *= static_cast<Real>(1 + ridge);
  const Index tile = n_ < 1500 ? 96 : 192;
  const Size stride(stride_);
  for (Index k = 0; k < n_; k += tile) {
    const Size depth(std::min(tile, n_ - k));
    int failure = 0;
    blas<Real>().potrf("L", depth, &a(k, k), stride, &failure);
    if (failure != 0) return false;
    const Index next = k + tile;
    const Index rest = std::max<Index>(n_ - next, 0);
    const auto area = static_cast<double>(rest * tile);
    team.run_blocks(rest, tile, area * 16, [&](Index begin, Index end, int) {
      blas<Real>().trsm("R", "L", "T", "N", Size(end - begin), depth, &kOne<Real>, &a(k, k), stride,
                        &a(k, next + begin), stride);
    });
    team.run_blocks(rest, tile, area * static_cast<double>(rest), [&](Index begin, Index end, int) {
      const Index row = next + begin;
      const Index right = next + end;
      blas<Real>().syrk("L", "N", Size(end - begin), depth, &kMinusOne<Real>, &a(k, row), stride,
                        &kOne<Real>, &a(row, row), stride);
      if (right == n_) return;
      blas<Real>().gemm("N", "T", Size(n_ - right), Size(end - begin), depth, &kMinusOne<Real>,
                        &a(k, right), stride, &a(k, row), stride, &kOne<Real>, &a(row, right),
                        stride);
    });
  }
  return true;
}

template <class Real>
void CholeskyOf<Real>::whiten(Real* lines, Index count, Index first) const {
  // BLAS multiplies faster than it solves, so only the diagonal tiles are solved.
  constexpr Index kTile = 64;
  const Size stride(stride_);
  for (Index k = first; k < n_; k += kTile) {
    const Index size = std::min(kTile, n_ - k);
    const Real* tile = &entries_[k * stride_ + k];
    blas<Real>().trsm("L", "L", "N", "N", Size(size), Size(count), &kOne<Real>, tile, stride,
                      lines + k, Size(n_));
    if (k + size == n_) break;
    blas<Real>().gemm("N", "N", Size(n_ - k - size), Size(count), Size(size), &kMinusOne<Real>,
                      tile + size, stride, lines + k, Size(n_), &kOne<Real>, lines + k + size,
                      Size(n_));
  }
}

template <class Real>
void CholeskyOf<Real>::solve(Real* lines, Index count) const {
  whiten(lines, count);
  blas<Real>().trsm("L", "L", "T", "N", Size(n_), Size(count), &kOne<Real>, entries_.data(),
                    Size(stride_), lines, Size(n_));
}

template <class Real>
void CholeskyOf<Real>::solve(Real* rhs) const {
  if (n_ == 0) return;
  for (const char* transpose : {"N", "T"}) {
    blas<Real>().trsv("L", transpose, "N", Size(n_), entries_.data(), Size(stride_), rhs, Size(1));
  }
}

template <class Real>
void CholeskyOf<Real>::invert(Real* out, Real* scratch) const {
  constexpr Index kTile = 64;
  std::fill_n(scratch, n_ * n_, Real{0});
  for (Index i = 0; i < n_; ++i) scratch[i * n_ + i] = 1;
  for (Index first = 0; first < n_; first += kTile) {
    const Index count = std::min(kTile, n_ - first);
    whiten(scratch + first * n_, count, first);
    line_products<Real>({scratch + first, first + count, n_},
                        {scratch + first * n_ + first, count, n_}, n_ - first, out + first, n_);
  }
}

template class CholeskyOf<float>;
template void line_products(Lines<float>, Lines<float>, Index, float*, Index);
template void add_cross_product(double, Lines<float>, Index, Lines<float>, Index, float*, Index);
template class CholeskyOf<double>;
template void line_products(Lines<double>, Lines<double>, Index, double*, Index);
template void add_cross_product(double, Lines<double>, Index, Lines<double>, Index, double*, Index);

}  // namespace lindep
