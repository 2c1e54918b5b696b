#include "fit/kernels/relevance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lindep {
namespace {

// One dimension's weighted sums over some rows.
struct Sums {
  double values = 0;
  double squares = 0;
  double by_class = 0;  // Of each class's squared sum over its mass.
};

// One over a mass, or zero if rounding is all that is left of `whole`.
double inverse_mass(double mass, double whole) { return mass > 1e-9 * whole ? 1 / mass : 0; }

double share_between(const Sums& sums, double per_mass, double noise) {
  const double of_mean = square(sums.values) * per_mass;
  const double total = sums.squares - of_mean;
  return total > noise ? std::clamp((sums.by_class - of_mean) / total, 0.0, 1.0) : 0;
}

class ClassSums {
 public:
  ClassSums(const Points& points, const Samples& samples)
      : points_(points),
        samples_(samples),
        masses_(samples.n_classes),
        sums_(samples.n_classes * points.n_dims),
        all_(points.n_dims) {
    for (Index j = 0; j < points.size(); ++j) {
      const double mass = mass_of(j);
      masses_[samples.labels[j]] += mass;
      points.for_each(j, [&, own = &sums_[samples.labels[j] * points.n_dims]](Index k, Index at) {
        own[k] += mass * points.values[at];
        all_[k].squares += mass * square(points.values[at]);
      });
    }
    mass_ = std::reduce(masses_.begin(), masses_.end());
    for (Index l = 0; l < samples.n_classes; ++l) {
      const double per_mass = inverse_mass(masses_[l], 0);
      for (Index k = 0; k < points.n_dims; ++k) {
        all_[k].values += sums_[l * points.n_dims + k];
        all_[k].by_class += square(sums_[l * points.n_dims + k]) * per_mass;
      }
    }
  }

  [[nodiscard]] Vector relevance() const {
    Vector shares;
    for (const Sums& sums : all_)
      shares.push_back(share_between(sums, inverse_mass(mass_, 0), 1e-9 * sums.squares));
    return shares;
  }

  struct Scratch {
    Indices rows, dims;
    std::vector<Sums> rest;
    Vector removed;  // Zero between calls.
  };

  // Weighs the queries of one set by the relevance of the rows outside it.
  void weigh_without(Positions set, Index first_entry, Queries& queries, Scratch& scratch) const {
    auto& [rows, dims, rest, removed] = scratch;
    rest.resize(points_.n_dims);
    removed.resize(points_.n_dims);
    find_dims(set, dims);
    for (const Index k : dims) rest[k] = all_[k];
    rows.assign(set.begin(), set.end());
    std::ranges::sort(rows, {}, [&](Index j) { return std::pair(samples_.labels[j], j); });
    double mass = mass_;
    for (auto row = rows.begin(); row != rows.end();) {
      const Index label = samples_.labels[*row];
      double class_mass = masses_[label];
      for (; row != rows.end() && samples_.labels[*row] == label; ++row) {
        const double own = mass_of(*row);
        mass -= own;
        class_mass -= own;
        points_.for_each(*row, [&](Index k, Index at) {
          scratch.removed[k] += own * points_.values[at];
          scratch.rest[k].squares -= own * square(points_.values[at]);
        });
      }
      const double before = inverse_mass(masses_[label], 0);
      const double after = inverse_mass(class_mass, masses_[label]);
      for (const Index k : dims) {
        const double sum = sums_[label * points_.n_dims + k];
        rest[k].by_class += square(sum - removed[k]) * after - square(sum) * before;
        rest[k].values -= std::exchange(removed[k], 0);
      }
    }
    const double per_mass = inverse_mass(mass, mass_);
    for (Index e = first_entry; e < first_entry + ssize(set); ++e) {
      double length = 0;
      queries.weighted.for_each(e, [&](Index k, Index at) {
        const double value = queries.weighted.values[at];
        queries.weighted.values[at] *=
            share_between(scratch.rest[k], per_mass, 1e-9 * all_[k].squares);
        length += value * queries.weighted.values[at];
      });
      queries.lengths[e] = length;
    }
  }

 private:
  [[nodiscard]] double mass_of(Index j) const { return samples_.weights[j] * points_.present[j]; }

  // The dimensions in which any of the set's points may not be zero.
  void find_dims(Positions set, Indices& dims) const {
    if (!points_.is_sparse) {
      if (dims.empty()) dims = up_to(points_.n_dims);
      return;
    }
    dims.clear();
    for (const Index j : set)
      dims.insert(dims.end(), points_.dims.begin() + points_.starts[j],
                  points_.dims.begin() + points_.starts[j + 1]);
    if (set.size() == 1) return;
    std::ranges::sort(dims);
    dims.erase(std::unique(dims.begin(), dims.end()), dims.end());
  }

  const Points& points_;
  const Samples& samples_;
  double mass_;
  Vector masses_;
  Vector sums_;  // Classes by dimensions.
  std::vector<Sums> all_;
};

}  // namespace

Relevance fit_relevance(const Points& points, const Samples& samples, const HoldOuts& sets,
                        Team& team) {
  const ClassSums sums(points, samples);
  team.poll();
  Relevance relevance{sums.relevance(), {points.take(sets.samples), Vector(sets.samples.size())}};
  std::vector<ClassSums::Scratch> scratch(team.size());
  team.run_blocks(sets.n_sets(), 16, static_cast<double>(10 * points.values.size()),
                  [&](Index begin, Index end, int worker) {
                    for (Index s = begin; s < end; ++s)
                      sums.weigh_without(sets.set(s), sets.starts[s], relevance.held_out,
                                         scratch[worker]);
                  });
  return relevance;
}

Vector broad_weights(const Points& points) {
  Vector weights(points.n_dims, 1);
  if (!points.is_sparse) return weights;
  for (const Index k : points.dims) ++weights[k];
  const double n = 1 + std::reduce(points.present.begin(), points.present.end());
  for (double& weight : weights) weight = square(1 + std::log(n / weight));
  return weights;
}

}  // namespace lindep
