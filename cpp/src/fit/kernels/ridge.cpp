#include "fit/kernels/ridge.hpp"

#include <cmath>
#include <limits>

#include "linalg/dense.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr std::string_view kSingular =
    "a kernel's system is singular: are some sample weights many orders of magnitude above the "
    "rest?";

template <class Real>
class Ridge {
 public:
  Ridge(const RidgeProblem<Real>& problem, Team& team)
      : problem_(problem),
        m_(problem.n_centres),
        n_classes_(problem.n_classes),
        system_(m_),
        right_(n_classes_ * m_) {
    const Indices all = up_to(ssize(problem.weights));
    system_.resize(m_);
    team.run_blocks(m_, problem.block, cost(m_), [&](Index begin, Index end, int worker) {
      problem.kernel(Positions(all).subspan(begin, end - begin), begin, &system_(begin, begin),
                     system_.stride(), team.arena(worker));
    });
    if (is_full()) {
      // Rounding errors must not outweigh the ridge of a row whose weight is very large.
      for (Index j = 0; j < m_; ++j) {
        system_(j, j) += static_cast<Real>(std::max(
            problem.ridge * variance(j), 2 * kEpsilon * static_cast<double>(m_) * system_(j, j)));
        for (Index l = 0; l < n_classes_; ++l) right_[l * m_ + j] = target(j)[l];
      }
      require(system_.factor(0, team), kSingular);
      coefficients_ = solved_in_full(right_);
      return;
    }
    normal_.resize(m_ * m_);
    for (Index j = 0; j < m_; ++j) {
      for (Index k = j; k < m_; ++k) normal_[j * m_ + k] = problem.ridge * system_(j, k);
    }
    add_normal_equations(all, 1, normal_, right_, team);
    Cholesky factor = factored(normal_, team);
    coefficients_ = solved(factor, right_);
    for (Index j = 0; j < m_; ++j) std::copy(&factor(j, j), &factor(j, m_), &system_(j, j));
  }

  [[nodiscard]] Vector coefficients() const { return {coefficients_.begin(), coefficients_.end()}; }

  [[nodiscard]] double cost(Index n_lines) const {
    return static_cast<double>(n_lines * m_) * static_cast<double>(m_ + 100);
  }

  // Scores the entries of some consecutive sets, which fit in one block.
  void score_small_sets(const HoldOuts& sets, Index first_set, Index end_set, double* out,
                        Arena& arena) const {
    const Arena::Scope scope(arena);
    const Index begin = sets.starts[first_set];
    const Positions samples = Positions(sets.samples).subspan(begin, sets.starts[end_set] - begin);
    const Index count = ssize(samples);
    out += begin * n_classes_;
    Real* lines = arena.take<Real>(count * m_);  // E, and then whitened.
    Vector errors(count * n_classes_);
    if (is_full()) {
      for (Index e = 0; e < count * n_classes_; ++e)
        errors[e] = coefficients_[e % n_classes_ * m_ + samples[e / n_classes_]];
      whitened_units(samples, lines);
    } else {
      problem_.kernel(samples, 0, lines, m_, arena);
      predict(lines, count, coefficients_, out);
      for (Index e = 0; e < count * n_classes_; ++e)
        errors[e] = target(samples[e / n_classes_])[e % n_classes_] - out[e];
      system_.whiten(lines, count);
    }
    // With a subset of centres a single row has little leverage, so its usual line serves.
    Real* own_lines = lines;
    if (problem_.held_out_kernel) {
      Real* changed = arena.take<Real>(count * m_);
      (*problem_.held_out_kernel)(begin, begin + count, changed, arena);
      predict(changed, count, coefficients_, out);
      if (is_full() || count > end_set - first_set) system_.whiten(own_lines = changed, count);
    }

    for (Index s = first_set; s < end_set; ++s) {
      const Index first = sets.starts[s] - begin;
      const Index size = ssize(sets.set(s));
      const Lines<Real> usual{lines + first * m_, size, m_};
      double* residuals = &errors[first * n_classes_];
      double* scores = out + first * n_classes_;
      Vector cross = products(usual, usual);
      solve_residuals(sets.set(s), cross, residuals);
      if (is_full() && own_lines == lines) {  // The held-out residuals are those of the targets.
        for (Index e = 0; e < size * n_classes_; ++e)
          scores[e] = target(samples[first + e / n_classes_])[e % n_classes_] - residuals[e];
        continue;
      }
      if (own_lines != lines) cross = products({own_lines + first * m_, size, m_}, usual);
      for (Index e = 0; e < size * size; ++e)
        add_scaled(-cross[e], residuals + e % size * n_classes_, scores + e / size * n_classes_,
                   n_classes_);
    }
  }

  // Scores the entries of one set of any size, through the coefficients without it.
  void score_large_set(const HoldOuts& sets, Index s, double* out, Team& team) const {
    const Positions set = sets.set(s);
    const std::vector<Real> coefficients =
        is_full() ? full_without(set, team) : subset_without(set, team);
    team.run_blocks(
        ssize(set), problem_.block, cost(ssize(set)), [&](Index begin, Index end, int worker) {
          Arena& arena = team.arena(worker);
          const Arena::Scope scope(arena);
          Real* lines = arena.take<Real>((end - begin) * m_);
          if (problem_.held_out_kernel) {
            (*problem_.held_out_kernel)(sets.starts[s] + begin, sets.starts[s] + end, lines, arena);
          } else {
            problem_.kernel(set.subspan(begin, end - begin), 0, lines, m_, arena);
          }
          predict(lines, end - begin, coefficients, out + (sets.starts[s] + begin) * n_classes_);
        });
  }

 private:
  static constexpr double kEpsilon = std::numeric_limits<Real>::epsilon();

  [[nodiscard]] bool is_full() const { return m_ == ssize(problem_.weights); }
  [[nodiscard]] double variance(Index j) const { return 1 / std::max(problem_.weights[j], 1e-15); }
  [[nodiscard]] const double* target(Index j) const { return &problem_.targets[j * n_classes_]; }

  void predict(const Real* lines, Index count, const std::vector<Real>& coefficients,
               double* out) const {
    std::ranges::copy(products({lines, count, m_}, {coefficients.data(), n_classes_, m_}), out);
  }

  [[nodiscard]] Vector products(Lines<Real> a, Lines<Real> b) const {
    if (a.count == 1 && b.count == 1) return {dot(a.data, b.data, m_)};
    std::vector<Real> out(a.count * b.count);
    line_products(a, b, m_, out.data(), b.count);
    return {out.begin(), out.end()};
  }

  // Whitens the samples' lines of the identity.
  void whitened_units(Positions samples, Real* lines) const {
    std::fill_n(lines, ssize(samples) * m_, Real{0});
    for (Index e = 0; e < ssize(samples); ++e) lines[e * m_ + samples[e]] = 1;
    system_.whiten(lines, ssize(samples), std::ranges::min(samples));
  }

  // From E inverse(S) E', and the set's lines of B or of Y - E B, to R in their place.
  void solve_residuals(Positions set, const Vector& products, double* lines) const {
    constexpr double kLeastRest = 1e-3;  // Of a leverage from 1, against rounding errors.
    const Index size = ssize(set);
    if (size == 1) {
      const double divisor =
          is_full() ? products[0]
                    : std::max(variance(set[0]) - products[0], kLeastRest * variance(set[0]));
      for (Index l = 0; l < n_classes_; ++l) lines[l] /= divisor;
      return;
    }
    Team serial;
    Cholesky block(size);
    block.resize(size);
    for (double extra = 0;; extra = std::max(10 * extra, kLeastRest)) {
      require(extra < 10, kSingular);
      for (Index i = 0; i < size; ++i) {
        for (Index j = i; j < size; ++j)
          block(i, j) = is_full() ? products[i * size + j] : -products[i * size + j];
        block(i, i) += is_full() ? extra * block(i, i) : (1 + extra) * variance(set[i]);
      }
      if (block.factor(0, serial)) break;
    }
    Vector by_class(n_classes_ * size);
    for (Index e = 0; e < size * n_classes_; ++e)
      by_class[e % n_classes_ * size + e / n_classes_] = lines[e];
    block.solve(by_class.data(), n_classes_);
    for (Index e = 0; e < size * n_classes_; ++e)
      lines[e] = by_class[e % n_classes_ * size + e / n_classes_];
  }

  [[nodiscard]] std::vector<Real> solved_in_full(const Vector& by_class) const {
    std::vector<Real> lines(by_class.begin(), by_class.end());
    system_.solve(lines.data(), n_classes_);
    return lines;
  }

  [[nodiscard]] std::vector<Real> solved(const Cholesky& factor, Vector by_class) const {
    factor.solve(by_class.data(), n_classes_);
    return {by_class.begin(), by_class.end()};
  }

  // Centres may repeat each other or be absent, and the sums have the rounding errors of `Real`. So
  // the diagonal grows by a little of its own size, and by more until the system is definite.
  [[nodiscard]] Cholesky factored(const Vector& normal, Team& team) const {
    Cholesky factor(m_);
    factor.resize(m_);
    for (double growth = std::max(1e-10, 8 * kEpsilon);; growth *= 10) {
      require(growth < 1, kSingular);
      for (Index j = 0; j < m_; ++j) {
        std::copy(&normal[j * m_ + j], &normal[j * m_] + m_, &factor(j, j));
        if (!(factor(j, j) > 0)) factor(j, j) = 1;
      }
      if (factor.factor(growth, team)) return factor;
    }
  }

  // Adds `sign` times F' W F and F' W Y over some samples. Each chunk of lines is first centred,
  // which takes most of the rounding errors out of their products.
  void add_normal_equations(Positions samples, double sign, Vector& normal, Vector& right,
                            Team& team) const {
    constexpr Index kChunk = 2048;
    constexpr Index kTile = 192;
    const Arena::Scope scope(team.arena(0));
    Real* lines = team.arena(0).take<Real>(std::min(kChunk, ssize(samples)) * m_);
    Real* targets = team.arena(0).take<Real>(kChunk * n_classes_);
    for (Index first = 0; first < ssize(samples); first += kChunk) {
      const Positions chunk = samples.subspan(first, std::min(kChunk, ssize(samples) - first));
      const Index count = ssize(chunk);
      team.run_blocks(count, problem_.block, cost(count), [&](Index begin, Index end, int worker) {
        problem_.kernel(chunk.subspan(begin, end - begin), 0, lines + begin * m_, m_,
                        team.arena(worker));
      });
      double mass = 1e-300;
      Vector mean(m_), totals(n_classes_);
      for (const Index j : chunk) mass += problem_.weights[j];
      for (Index e = 0; e < count; ++e)
        add_scaled(problem_.weights[chunk[e]] / mass, lines + e * m_, mean.data(), m_);
      for (Index e = 0; e < count; ++e) {
        const double root = std::sqrt(problem_.weights[chunk[e]]);
        vectorized([=, m = m_, line = lines + e * m_, centre = mean.data()]() LINDEP_INLINE {
          for (Index j = 0; j < m; ++j) line[j] = static_cast<Real>(root * (line[j] - centre[j]));
        });
        for (Index l = 0; l < n_classes_; ++l)
          targets[e * n_classes_ + l] = static_cast<Real>(root * target(chunk[e])[l]);
        add_scaled(problem_.weights[chunk[e]], target(chunk[e]), totals.data(), n_classes_);
      }
      team.run_blocks(m_, kTile, cost(count), [&](Index begin, Index end, int worker) {
        const Arena::Scope of_tile(team.arena(worker));
        const Index width = m_ - begin;
        const Lines<Real> rest{lines + begin, count, m_};
        Real* tile = team.arena(worker).zeros<Real>((end - begin) * width);
        add_cross_product(1, rest, end - begin, rest, width, tile, width);
        for (Index j = begin; j < end; ++j) {
          add_scaled(sign, tile + (j - begin) * width, &normal[j * m_ + begin], width);
          add_scaled(sign * mass * mean[j], &mean[begin], &normal[j * m_ + begin], width);
        }
        tile = team.arena(worker).zeros<Real>(n_classes_ * (end - begin));
        add_cross_product<Real>(1, {targets, count, n_classes_}, n_classes_, rest, end - begin,
                                tile, end - begin);
        for (Index l = 0; l < n_classes_; ++l) {
          add_scaled(sign, tile + l * (end - begin), &right[l * m_ + begin], end - begin);
          add_scaled(sign * totals[l], &mean[begin], &right[l * m_ + begin], end - begin);
        }
      });
    }
  }

  [[nodiscard]] std::vector<Real> subset_without(Positions set, Team& team) const {
    Vector normal = normal_;
    Vector right = right_;
    add_normal_equations(set, -1, normal, right, team);
    return solved(factored(normal, team), std::move(right));
  }

  [[nodiscard]] std::vector<Real> full_without(Positions set, Team& team) const {
    constexpr Index kTile = 96;
    const Index size = ssize(set);
    std::vector<Real> lines(size * m_);
    team.run_blocks(size, kTile, cost(size), [&](Index begin, Index end, int) {
      whitened_units(set.subspan(begin, end - begin), &lines[begin * m_]);
    });
    Vector block(size * size);
    team.run_blocks(size, kTile, cost(size), [&](Index begin, Index end, int) {
      const Vector part =
          products({&lines[begin * m_], end - begin, m_}, {&lines[begin * m_], size - begin, m_});
      for (Index i = begin; i < end; ++i)
        std::copy_n(&part[(i - begin) * (size - begin)], size - begin, &block[i * size + begin]);
    });
    Vector residuals(size * n_classes_);
    for (Index e = 0; e < size * n_classes_; ++e)
      residuals[e] = coefficients_[e % n_classes_ * m_ + set[e / n_classes_]];
    solve_residuals(set, block, residuals.data());
    Vector right = right_;
    for (Index e = 0; e < size * n_classes_; ++e)
      right[e % n_classes_ * m_ + set[e / n_classes_]] -= residuals[e];
    return solved_in_full(right);
  }

  const RidgeProblem<Real>& problem_;
  Index m_, n_classes_;
  CholeskyOf<Real> system_;
  Vector normal_;  // S, for a subset of centres.
  Vector right_;   // C, by class.
  std::vector<Real> coefficients_;
};

}  // namespace

template <class Real>
RidgeFit fit_ridge(const RidgeProblem<Real>& problem, const HoldOuts& sets, Team& team) {
  const Ridge<Real> ridge(problem, team);
  Vector held_out(sets.samples.size() * problem.n_classes);
  std::vector<std::pair<Index, Index>> batches;
  for (Index s = 0; s < sets.n_sets(); ++s) {
    if (!batches.empty() &&
        sets.starts[s + 1] - sets.starts[batches.back().first] <= problem.block) {
      batches.back().second = s + 1;
    } else if (ssize(sets.set(s)) <= problem.block) {
      batches.emplace_back(s, s + 1);
    } else {
      ridge.score_large_set(sets, s, held_out.data(), team);
    }
  }
  team.run(ssize(batches), ridge.cost(ssize(sets.samples)), [&](Index batch, int worker) {
    ridge.score_small_sets(sets, batches[batch].first, batches[batch].second, held_out.data(),
                           team.arena(worker));
  });
  return {ridge.coefficients(), std::move(held_out)};
}

template RidgeFit fit_ridge(const RidgeProblem<float>&, const HoldOuts&, Team&);
template RidgeFit fit_ridge(const RidgeProblem<double>&, const HoldOuts&, Team&);

}  // namespace lindep
