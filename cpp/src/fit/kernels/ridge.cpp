#include "fit/kernels/ridge.hpp"

#include <cmath>

#include "numeric/dense.hpp"

namespace lindep {
namespace {

class Ridge {
 public:
  Ridge(const RidgeProblem& problem, Team& team)
      : problem_(problem),
        m_(problem.n_centres),
        n_classes_(problem.n_classes),
        system_(m_),
        right_(n_classes_ * m_) {
    const Indices all = up_to(ssize(problem.weights));
    system_.resize(m_);
    std::fill(&system_(0, 0), &system_(m_ - 1, m_), 0.0);
    team.run_blocks(m_, problem.block, cost(m_), [&](Index begin, Index end, int) {
      problem.kernel(Positions(all).subspan(begin, end - begin), begin, &system_(begin, begin),
                     system_.stride());
    });
    if (is_full()) {
      for (Index j = 0; j < m_; ++j) {
        system_(j, j) += problem.ridge * variance(j);
        for (Index l = 0; l < n_classes_; ++l) right_[l * m_ + j] = target(j)[l];
      }
    } else {
      for (Index j = 0; j < m_; ++j)
        std::for_each(&system_(j, j), &system_(j, m_),
                      [&](double& entry) { entry *= problem.ridge; });
      add_normal_equations(all, 1, system_, right_, team);
      // Centres may repeat each other, or be absent.
      for (Index j = 0; j < m_; ++j) system_(j, j) += system_(j, j) > 0 ? 1e-10 * system_(j, j) : 1;
      unfactored_.assign(&system_(0, 0), &system_(m_ - 1, m_));
    }
    coefficients_ = solved(system_, right_, team);
  }

  [[nodiscard]] const Vector& coefficients() const { return coefficients_; }
  [[nodiscard]] double cost(Index n_lines) const {
    return static_cast<double>(n_lines * m_) * static_cast<double>(m_ + 100);
  }

  // Scores the entries of some consecutive sets, which fit in one block.
  void score_small_sets(const HoldOuts& sets, Index first_set, Index end_set, double* out) const {
    const Index begin = sets.starts[first_set];
    const Positions samples = Positions(sets.samples).subspan(begin, sets.starts[end_set] - begin);
    const Index count = ssize(samples);
    out += begin * n_classes_;
    Vector lines(count * m_);  // E, and then whitened.
    Vector errors(count * n_classes_);
    if (is_full()) {
      for (Index e = 0; e < count; ++e) read_coefficients(samples[e], &errors[e * n_classes_]);
      whitened_units(samples, lines.data());
    } else {
      problem_.kernel(samples, 0, lines.data(), m_);
      predict(lines.data(), count, coefficients_, out);
      for (Index e = 0; e < count * n_classes_; ++e)
        errors[e] = target(samples[e / n_classes_])[e % n_classes_] - out[e];
      system_.whiten(lines.data(), count);
    }
    Vector own_lines;
    if (problem_.held_out_kernel) {
      own_lines.resize(count * m_);
      (*problem_.held_out_kernel)(begin, begin + count, own_lines.data());
      predict(own_lines.data(), count, coefficients_, out);
      // With a subset of centres a row has little leverage, so its usual line serves for the rest.
      if (is_full()) {
        system_.whiten(own_lines.data(), count);
      } else {
        own_lines.clear();
      }
    }

    Cholesky small(count);
    Vector cross;
    for (Index s = first_set; s < end_set; ++s) {
      const Index first = sets.starts[s] - begin;
      const Index size = ssize(sets.set(s));
      const Lines own{&lines[first * m_], size, m_};
      double* residuals = &errors[first * n_classes_];
      double* scores = out + first * n_classes_;
      small.resize(size);
      products(own, own, &small(0, 0), small.stride());
      solve_residuals(sets.set(s), small, residuals);
      if (is_full() && own_lines.empty()) {  // The held-out residuals are those of the targets.
        for (Index e = 0; e < size * n_classes_; ++e)
          scores[e] = target(samples[first + e / n_classes_])[e % n_classes_] - residuals[e];
        continue;
      }
      cross.resize(size * size);
      products(own_lines.empty() ? own : Lines{&own_lines[first * m_], size, m_}, own, cross.data(),
               size);
      for (Index e = 0; e < size * size; ++e)
        add_scaled(-cross[e], residuals + e % size * n_classes_, scores + e / size * n_classes_,
                   n_classes_);
    }
  }

  // Scores the entries of one set of any size, through the coefficients without it.
  void score_large_set(const HoldOuts& sets, Index s, double* out, Team& team) const {
    const Positions set = sets.set(s);
    const Vector coefficients = is_full() ? full_without(set, team) : subset_without(set, team);
    team.run_blocks(ssize(set), problem_.block, cost(ssize(set)), [&](Index begin, Index end, int) {
      Vector lines((end - begin) * m_);
      if (problem_.held_out_kernel) {
        (*problem_.held_out_kernel)(sets.starts[s] + begin, sets.starts[s] + end, lines.data());
      } else {
        problem_.kernel(set.subspan(begin, end - begin), 0, lines.data(), m_);
      }
      predict(lines.data(), end - begin, coefficients, out + (sets.starts[s] + begin) * n_classes_);
    });
  }

 private:
  [[nodiscard]] bool is_full() const { return m_ == ssize(problem_.weights); }
  [[nodiscard]] double variance(Index j) const { return 1 / std::max(problem_.weights[j], 1e-100); }
  [[nodiscard]] const double* target(Index j) const { return &problem_.targets[j * n_classes_]; }

  void read_coefficients(Index centre, double* out) const {
    for (Index l = 0; l < n_classes_; ++l) out[l] = coefficients_[l * m_ + centre];
  }

  void predict(const double* lines, Index count, const Vector& coefficients, double* out) const {
    line_products({lines, count, m_}, {coefficients.data(), n_classes_, m_}, m_, out, n_classes_);
  }

  void products(Lines a, Lines b, double* out, Index stride) const {
    if (a.count == 1 && b.count == 1) {
      *out = dot(a.data, b.data, m_);
    } else {
      line_products(a, b, m_, out, stride);
    }
  }

  // Whitens the samples' lines of the identity, in `lines` that are zero.
  void whitened_units(Positions samples, double* lines) const {
    for (Index e = 0; e < ssize(samples); ++e) lines[e * m_ + samples[e]] = 1;
    system_.whiten(lines, ssize(samples), std::ranges::min(samples));
  }

  // From E inverse(S) E' in `block`, and the set's lines of B or of Y - E B, to R in their place.
  void solve_residuals(Positions set, Cholesky& block, double* lines, Team* team = nullptr) const {
    const Index size = ssize(set);
    for (Index i = 0; i < size && !is_full(); ++i) {
      for (Index j = i; j < size; ++j) block(i, j) = (i == j ? variance(set[i]) : 0) - block(i, j);
    }
    if (size == 1) {
      for (Index l = 0; l < n_classes_; ++l) lines[l] /= block(0, 0);
      return;
    }
    Vector by_class(n_classes_ * size);
    for (Index e = 0; e < size * n_classes_; ++e)
      by_class[e % n_classes_ * size + e / n_classes_] = lines[e];
    Team serial;
    by_class = solved(block, std::move(by_class), team != nullptr ? *team : serial);
    for (Index e = 0; e < size * n_classes_; ++e)
      lines[e] = by_class[e % n_classes_ * size + e / n_classes_];
  }

  [[nodiscard]] Vector solved(Cholesky& system, Vector by_class, Team& team) const {
    require(system.factor(0, team),
            "a kernel's system is singular: are some sample weights many orders of magnitude above "
            "the rest?");
    system.solve(by_class.data(), n_classes_);
    return by_class;
  }

  // Adds `sign` times F' W F and F' W Y over some samples.
  void add_normal_equations(Positions samples, double sign, Cholesky& system, Vector& right,
                            Team& team) const {
    constexpr Index kChunk = 1024;
    constexpr Index kTile = 96;
    Vector lines(std::min(kChunk, ssize(samples)) * m_);
    Vector targets(kChunk * n_classes_);
    for (Index first = 0; first < ssize(samples); first += kChunk) {
      const Positions chunk = samples.subspan(first, std::min(kChunk, ssize(samples) - first));
      const Index count = ssize(chunk);
      team.run_blocks(count, problem_.block, cost(count), [&](Index begin, Index end, int) {
        problem_.kernel(chunk.subspan(begin, end - begin), 0, &lines[begin * m_], m_);
        for (Index e = begin; e < end; ++e) {
          const double root = std::sqrt(problem_.weights[chunk[e]]);
          for (Index j = 0; j < m_; ++j) lines[e * m_ + j] *= root;
          for (Index l = 0; l < n_classes_; ++l)
            targets[e * n_classes_ + l] = root * target(chunk[e])[l];
        }
      });
      team.run_blocks(m_, kTile, cost(count), [&](Index begin, Index end, int) {
        const Lines rest{&lines[begin], count, m_};
        add_cross_product(sign, rest, end - begin, rest, m_ - begin, &system(begin, begin),
                          system.stride());
        add_cross_product(sign, {targets.data(), count, n_classes_}, n_classes_, rest, end - begin,
                          &right[begin], m_);
      });
    }
  }

  [[nodiscard]] Vector subset_without(Positions set, Team& team) const {
    Cholesky system(m_);
    system.resize(m_);
    std::ranges::copy(unfactored_, &system(0, 0));
    Vector right = right_;
    add_normal_equations(set, -1, system, right, team);
    return solved(system, std::move(right), team);
  }

  [[nodiscard]] Vector full_without(Positions set, Team& team) const {
    constexpr Index kTile = 96;
    const Index size = ssize(set);
    Vector lines(size * m_);
    team.run_blocks(size, kTile, cost(size), [&](Index begin, Index end, int) {
      whitened_units(set.subspan(begin, end - begin), &lines[begin * m_]);
    });
    Cholesky block(size);
    block.resize(size);
    team.run_blocks(size, kTile, cost(size), [&](Index begin, Index end, int) {
      products({&lines[begin * m_], end - begin, m_}, {&lines[begin * m_], size - begin, m_},
               &block(begin, begin), block.stride());
    });
    Vector residuals(size * n_classes_);
    for (Index e = 0; e < size; ++e) read_coefficients(set[e], &residuals[e * n_classes_]);
    solve_residuals(set, block, residuals.data(), &team);
    Vector coefficients = right_;
    for (Index e = 0; e < size * n_classes_; ++e)
      coefficients[e % n_classes_ * m_ + set[e / n_classes_]] -= residuals[e];
    system_.solve(coefficients.data(), n_classes_);
    return coefficients;
  }

  const RidgeProblem& problem_;
  Index m_, n_classes_;
  Cholesky system_;
  Vector unfactored_;  // S, for a subset of centres.
  Vector right_;       // C, by class.
  Vector coefficients_;
};

}  // namespace

RidgeFit fit_ridge(const RidgeProblem& problem, const HoldOuts& sets, Team& team) {
  const Ridge ridge(problem, team);
  Vector held_out(sets.samples.size() * problem.n_classes);
  std::vector<std::pair<Index, Index>> batches;
  for (Index s = 0; s < sets.n_sets(); ++s) {
    const bool fits =
        !batches.empty() && sets.starts[s + 1] - sets.starts[batches.back().first] <= problem.block;
    if (fits) {
      batches.back().second = s + 1;
    } else if (ssize(sets.set(s)) <= problem.block) {
      batches.emplace_back(s, s + 1);
    } else {
      ridge.score_large_set(sets, s, held_out.data(), team);
    }
  }
  team.run(ssize(batches), ridge.cost(ssize(sets.samples)), [&](Index batch, int) {
    ridge.score_small_sets(sets, batches[batch].first, batches[batch].second, held_out.data());
  });
  return {ridge.coefficients(), std::move(held_out)};
}

}  // namespace lindep
