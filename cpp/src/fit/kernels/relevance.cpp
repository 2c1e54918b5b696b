#include "fit/kernels/relevance.hpp"

#include <cmath>

#include "base/ablation.hpp"

namespace lindep {
namespace {

// One over a mass, or zero if rounding is all that is left of `whole`.
double inverse_mass(double mass, double whole) { return mass > 1e-9 * whole ? 1 / mass : 0; }

LINDEP_INLINE inline double share_between(double values, double squares, double by_class,
                                          double per_mass, double noise) {
  const double of_mean = values * values * per_mass;
  const double share = squares - of_mean > noise ? (by_class - of_mean) / (squares - of_mean) : 0;
  return share < 0 ? 0 : share > 1 ? 1 : share;
}

// Calls `visit(dim, at)` on a point's coordinates, in a loop that vectorises if it is dense.
template <class Real, class Visit>
void for_each_dim(const PointsOf<Real>& points, Index i, Visit visit) {
  if (points.is_sparse()) return points.for_each(i, visit);
  vectorized([=, n = points.n_dims]() LINDEP_INLINE {
#pragma omp simd
    for (Index k = 0; k < n; ++k) visit(k, i * n + k);
  });
}

}  // namespace

struct Relevance::Scratch {
  explicit Scratch(Index n) : rest(n), removed(n), weights(n) {}

  Sums rest;
  Vector removed;  // Zero between calls.
  Vector weights;
  Indices rows, dims;
};

Relevance::Relevance(const Points& points, const Samples& samples)
    : points_(points),
      samples_(samples),
      masses_(samples.n_classes),
      sums_(samples.n_classes * points.n_dims),
      all_(points.n_dims) {
  for (Index j = 0; j < points.size; ++j) {
    masses_[samples.labels[j]] += mass_of(j);
    for_each_dim(
        points, j,
        [mass = mass_of(j), x = points.values, own = &sums_[samples.labels[j] * points.n_dims],
         squares = all_.squares.data()](Index k, Index at) LINDEP_INLINE {
          own[k] += mass * x[at];
          squares[k] += mass * square(x[at]);
        });
  }
  mass_ = std::reduce(masses_.begin(), masses_.end());
  for (Index l = 0; l < samples.n_classes; ++l) {
    const double per_mass = inverse_mass(masses_[l], 0);
    for (Index k = 0; k < points.n_dims; ++k) {
      all_.values[k] += sums_[l * points.n_dims + k];
      all_.by_class[k] += square(sums_[l * points.n_dims + k]) * per_mass;
    }
  }
}

Vector Relevance::weights() const {
  Vector shares(points_.n_dims);
  for (Index k = 0; k < points_.n_dims; ++k)
    shares[k] = share_between(all_.values[k], all_.squares[k], all_.by_class[k],
                              inverse_mass(mass_, 0), 1e-9 * all_.squares[k]);
  return shares;
}

// Only in the dimensions where any of the set's points may not be zero.
void Relevance::weights_without(Positions set, Scratch& scratch) const {
  scratch.dims.clear();
  for (Index e = 0; e < ssize(set) && points_.is_sparse(); ++e)
    points_.for_each(set[e],
                     [&](Index k, Index) { scratch.dims.push_back(static_cast<std::int32_t>(k)); });
  if (set.size() > 1) {
    sort_unique(scratch.dims);
  }
  std::array<Index, 2> ends{0, ssize(scratch.dims)};
  const Points dims{1,
                    points_.n_dims,
                    nullptr,
                    nullptr,
                    points_.is_sparse() ? ends.data() : nullptr,
                    scratch.dims.data()};
  double* values = scratch.rest.values.data();
  double* squares = scratch.rest.squares.data();
  double* by_class = scratch.rest.by_class.data();
  double* removed = scratch.removed.data();
  const double* all_squares = all_.squares.data();
  for_each_dim(dims, 0,
               [=, all_values = all_.values.data(), all_by_class = all_.by_class.data()](
                   Index k, Index) LINDEP_INLINE {
                 values[k] = all_values[k];
                 squares[k] = all_squares[k];
                 by_class[k] = all_by_class[k];
               });

  Indices& rows = scratch.rows;
  rows.assign(set.begin(), set.end());
  std::ranges::sort(rows, {}, [&](Index j) { return std::pair(samples_.labels[j], j); });
  double mass = mass_;
  for (auto row = rows.begin(); row != rows.end();) {
    const Index label = samples_.labels[*row];
    double class_mass = masses_[label];
    for (; row != rows.end() && samples_.labels[*row] == label; ++row) {
      mass -= mass_of(*row);
      class_mass -= mass_of(*row);
      for_each_dim(points_, *row,
                   [=, own = mass_of(*row), x = points_.values](Index k, Index at) LINDEP_INLINE {
                     removed[k] += own * x[at];
                     squares[k] -= own * square(x[at]);
                   });
    }
    for_each_dim(
        dims, 0,
        [=, sums = &sums_[label * points_.n_dims], before = inverse_mass(masses_[label], 0),
         after = inverse_mass(class_mass, masses_[label])](Index k, Index) LINDEP_INLINE {
          by_class[k] += square(sums[k] - removed[k]) * after - square(sums[k]) * before;
          values[k] -= removed[k];
          removed[k] = 0;
        });
  }
  for_each_dim(dims, 0,
               [=, weights = scratch.weights.data(), per_mass = inverse_mass(mass, mass_)](
                   Index k, Index) LINDEP_INLINE {
                 weights[k] = share_between(values[k], squares[k], by_class[k], per_mass,
                                            1e-9 * all_squares[k]);
               });
}

Vector Relevance::weights_without(Positions set) const {
  Scratch scratch(points_.n_dims);
  weights_without(set, scratch);
  return std::move(scratch.weights);
}

template <class Real>
Queries<Real> Relevance::weigh_held_out(const HoldOuts& sets, Arena& arena, Team& team) const {
  const Queries<Real> queries{points_.shape_of<Real>(sets.samples, arena),
                              arena.take<double>(ssize(sets.samples))};
  std::vector<Scratch> scratch(team.size(), Scratch(points_.n_dims));
  team.run_blocks(
      sets.n_sets(), 16, static_cast<double>(10 * queries.start(queries.size)),
      [&](Index begin, Index end, int worker) {
        for (Index s = begin; s < end; ++s) {
          weights_without(sets.set(s), scratch[worker]);
          for (Index e = sets.starts[s]; e < sets.starts[s + 1]; ++e) {
            const Index j = sets.samples[e];
            queries.lengths[e] = squared_length(points_, j, scratch[worker].weights);
            for_each_dim(points_, j,
                         [x = points_.values, first = points_.start(j),
                          out = queries.values + queries.start(e),
                          w = scratch[worker].weights.data()](Index k, Index at)
                             LINDEP_INLINE { out[at - first] = static_cast<Real>(x[at] * w[k]); });
          }
        }
      });
  return queries;
}

template Queries<float> Relevance::weigh_held_out(const HoldOuts&, Arena&, Team&) const;
template Queries<double> Relevance::weigh_held_out(const HoldOuts&, Arena&, Team&) const;

}  // namespace lindep
