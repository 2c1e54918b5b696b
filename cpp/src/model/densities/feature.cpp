#include "model/densities/feature.hpp"

#include <array>
#include <cmath>

#include "model/link.hpp"

namespace lindep {
namespace {

constexpr Index kBatch = 128;

// Calls `tabled(i, line, t)` for each value that lies the fraction t from a line of the table to
// the next, `prior(i)` for one that is missing or beyond a grid, and `other(i)` if it needs the
// formula. There are at most kBatch values. Most lie within the grid's even run, and are located
// together.
template <class Tabled, class Prior, class Other>
void look_up_batch(const Feature& feature, Values x, Index first, Index last, Tabled tabled,
                   Prior prior, Other other) {
  std::array<std::int32_t, kBatch> rest;
  std::array<double, kBatch> on_axis;
  vectorized([=, &feature, to = on_axis.data()]() LINDEP_INLINE {
    if (const auto ranks = feature.ranks) {
      for (Index i = first; i < last; ++i) to[i - first] = ranks->rank(x[i]);
    } else {
      const double low = feature.low;
      const double high = feature.high;
      for (Index i = first; i < last; ++i) to[i - first] = std::min(std::max(x[i], low), high);
    }
  });
  const Index n_rest =
      vectorized([=, grid = &feature.grid, table = feature.table.data(),
                  continuous = feature.interpolates(), n_classes = feature.mixture.n_classes(),
                  left = rest.data(), values = on_axis.data()]() LINDEP_INLINE {
        const Index n = last - first;

        std::array<std::int32_t, kBatch> lines;
        std::array<double, kBatch> fractions;
        grid->run().locate(values, n, lines.data(), fractions.data());
        Index n_left = 0;
        if (continuous) {
          for (Index i = 0; i < n; ++i) {
            Grid::Location position{lines[i], fractions[i]};
            if (position.node < 0) [[unlikely]] {
              if (!grid->covers(values[i])) {
                prior(first + i);
                continue;
              }
              position = grid->locate(values[i]);
            }
            tabled(first + i, table + position.node * n_classes, position.fraction, true);
          }
          return n_left;
        }
        const double* nodes = grid->nodes().data();
        for (Index i = 0; i < n; ++i) {
          // Rounding can put a value that was seen at the very end of the cell before it.
          Index node = lines[i] + Index{fractions[i] > 0.5};
          if (node < 0 || nodes[node] != values[i]) [[unlikely]] {
            node = grid->find(values[i]);
            if (node < 0) {
              left[n_left++] = static_cast<std::int32_t>(i);
              continue;
            }
          }
          tabled(first + i, table + node * n_classes, 0.0, false);
        }
        return n_left;
      });
  for (const Index i : Positions(rest).first(n_rest))
    feature.missing(x[first + i]) ? prior(first + i) : other(first + i);
}

template <class... Visits>
void look_up(const Feature& feature, Values x, Visits... visits) {
  for (Index first = 0; first < ssize(x); first += kBatch)
    look_up_batch(feature, x, first, std::min(first + kBatch, ssize(x)), visits...);
}

template <class Width>
void add_lines(const Feature& feature, Values x, Width width, const double* weights,
               double* scratch, double* sums) {
  const Index n_classes = feature.mixture.n_classes();
  const double prior = 1 / static_cast<double>(n_classes);
  look_up(
      feature, x,
      [=](Index i, const float* line, double t, bool continuous) LINDEP_INLINE {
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

void Feature::posteriors(Values x, double shift, double* out) const {
  const Index n_classes = mixture.n_classes();
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  look_up(
      *this, x,
      [=](Index i, const float* line, double t, bool)
          LINDEP_INLINE { blend(line, n_classes, width, 1 - t, t, shift, out + i * width); },
      [=](Index i) { std::fill_n(out + i * width, width, prior + shift); },
      [=, this](Index i) {
        double* line = out + i * width;
        std::fill_n(line, width, 0.0);
        mixture.posteriors(on_axis(x[i]), line);
        for (Index l = 0; l < n_classes; ++l) line[l] += shift;
      });
}

void Feature::read(Values x, std::optional<Link> link, double* out) const {
  const Index n_classes = mixture.n_classes();
  // The shift saves the linear link a pass of its own.
  posteriors(x, link == Link::linear ? -1 / static_cast<double>(n_classes) : 0, out);
  if (link == Link::log) apply_link(Link::log, out, ssize(x), n_classes);
  for (Index i = 0; link && i < ssize(x); ++i)
    take_off_centre(x[i], out + i * line_width(n_classes));
}

double Feature::bytes() const {
  const std::size_t doubles = grid.nodes().capacity() + mixture.values.capacity() +
                              mixture.masses.capacity() + 4 * mixture.bandwidths.size();
  return static_cast<double>(doubles * sizeof(double) + table.capacity() * sizeof(float));
}

void Feature::add_weighted(Values x, const double* weights, double* scratch, double* sums) const {
  with_width(line_width(mixture.n_classes()),
             [&](auto width) { add_lines(*this, x, width, weights, scratch, sums); });
}

}  // namespace lindep
