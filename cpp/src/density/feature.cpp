#include "density/feature.hpp"

#include <cmath>

#include "base/scores.hpp"
#include "numeric/link.hpp"

namespace lindep {
namespace {

// Calls `tabled(i, line, t)` for each value that lies the fraction t from a line of the table to
// the next, `prior(i)` for one that is missing or beyond a grid, and `other(i)` if it needs the
// formula.
template <class Tabled, class Prior, class Other>
void look_up(const Feature& feature, Values x, Tabled tabled, Prior prior, Other other) {
  const auto from = [&](Index first) {
    return vectorized([=, grid = &feature.grid, table = feature.table.data(),
                       continuous = feature.interpolates(),
                       n_classes = feature.mixture.n_classes()]() LINDEP_INLINE {
      const Grid::Run run = grid->run();
      const double* nodes = grid->nodes().data();
      for (Index i = first; i < ssize(x); ++i) {
        const double value = x[i];
        Grid::Place place{};
        if (!run.locate(value, place)) [[unlikely]] {
          if (!grid->covers(value)) {
            if (!continuous && !std::isnan(value)) return i;
            prior(i);
            continue;
          }
          place = grid->locate(value);
        }
        if (!continuous) {
          // Rounding can put a value that was seen at the very end of the cell before it.
          place = {place.node + Index{place.fraction > 0.5}, 0};
          if (value != nodes[place.node]) return i;
        }
        tabled(i, table + place.node * n_classes, place.fraction);
      }
      return ssize(x);
    });
  };
  for (Index i = from(0); i < ssize(x); i = from(i + 1)) other(i);
}

template <Index kWidth>
using Fixed = std::integral_constant<Index, kWidth>;

template <class Width>
void add_lines(const Feature& feature, Values x, Width width, const double* weights,
               double* scratch, double* sums) {
  const Index n_classes = feature.mixture.n_classes();
  const double prior = 1 / static_cast<double>(n_classes);
  look_up(
      feature, x,
      [=, continuous = feature.interpolates()](Index i, const float* line, double t) LINDEP_INLINE {
        double* sum = sums + i * width;
        if (continuous) {
          for (Index l = 0; l < width; l += 4) {
            quad(sum + l) += quad(weights + l) * ((1 - t) * widened(line + l) +
                                                  (t * widened(line + n_classes + l) - prior));
          }
        } else {
          for (Index l = 0; l < width; l += 4) {
            quad(sum + l) += quad(weights + l) * (widened(line + l) - prior);
          }
        }
      },
      [](Index) {},
      [&](Index i) {
        // Vectorised like the other terms, so that it rounds as a lone row's does.
        feature.read(x.subspan(i, 1), Link::linear, scratch);
        vectorized([=, sum = sums + i * width]() LINDEP_INLINE {
          for (Index l = 0; l < width; l += 4)
            quad(sum + l) += quad(weights + l) * quad(scratch + l);
        });
      });
}

}  // namespace

void Feature::read(Values x, std::optional<Link> link, double* out) const {
  const Index n_classes = mixture.n_classes();
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  const double shift = link == Link::linear ? -prior : 0;  // Saves that link a pass of its own.
  look_up(
      *this, x,
      [=](Index i, const float* line, double t)
          LINDEP_INLINE { blend(line, n_classes, 1 - t, t, shift, out + i * width); },
      [=](Index i) { std::fill_n(out + i * width, width, prior + shift); },
      [=, this](Index i) {
        double* line = out + i * width;
        std::fill_n(line, width, 0.0);
        mixture.posteriors(x[i], line);
        for (Index l = 0; l < n_classes; ++l) line[l] += shift;
      });
  if (link == Link::log) apply_link(Link::log, out, ssize(x), n_classes);
}

void Feature::add_weighted(Values x, const double* weights, double* scratch, double* sums) const {
  // Up to sixteen classes, a loop of fixed length unrolls.
  switch (const Index width = line_width(mixture.n_classes())) {
    case 4:
      return add_lines(*this, x, Fixed<4>(), weights, scratch, sums);
    case 8:
      return add_lines(*this, x, Fixed<8>(), weights, scratch, sums);
    case 12:
      return add_lines(*this, x, Fixed<12>(), weights, scratch, sums);
    case 16:
      return add_lines(*this, x, Fixed<16>(), weights, scratch, sums);
    default:
      return add_lines(*this, x, width, weights, scratch, sums);
  }
}

}  // namespace lindep
