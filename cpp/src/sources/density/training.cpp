#include "sources/density/training.hpp"

#include <array>
#include <cmath>

#include "sources/density/bandwidth.hpp"
#include "sources/link.hpp"

namespace lindep {
namespace {

void check(const DensityOptions& options, const Scores::Shape& shape) {
  require(options.bandwidth <= Bandwidth::given, "bandwidth is not one of Bandwidth's values");
  require(options.kernel <= Kernel::triangle, "kernel is not one of Kernel's values");
  const double shrinkage = options.shrinkage.value_or(0);
  require(std::isfinite(shrinkage) && shrinkage >= 0,
          "shrinkage must be finite and not negative, but is ", shrinkage);
  if (options.bandwidth != Bandwidth::given) return;
  require(ssize(options.given_bandwidths) == shape.n_classes * shape.n_sources,
          "bandwidth must have one value per class and feature, (", shape.n_classes, ", ",
          shape.n_sources, "), but has ", options.given_bandwidths.size());
  for (const double bandwidth : options.given_bandwidths) {
    require(bandwidth >= kNarrowest && bandwidth <= kWidest,
            "every bandwidth must be positive, from ", kNarrowest, " to ", kWidest, ", but one is ",
            bandwidth);
  }
}

constexpr Index kCellBatch = 64;
constexpr Index kAhead = 4;  // Sources.

struct Table {
  const float* lines;
  const float* exceptions;
  Index n_classes;
  double shift;  // Added to every posterior.
};

// Writes the lines of a batch of cells. In one loop, each line would wait for its division, then
// for the table, then for its own store; in three, the processor overlaps many lines.
template <class Width>
LINDEP_INLINE inline void expand(const Cell* cells, Positions numbers, const std::int32_t* labels,
                                 Table table, Width width, double* out) {
  const Index n = ssize(numbers);
  std::array<std::int32_t, kCellBatch> nodes;
  std::array<double, kCellBatch> near;
  std::array<double, kCellBatch> far;
  std::array<double, kCellBatch> own;
#pragma omp simd
  for (Index i = 0; i < n; ++i) {
    const float position = cells[i].position > 0 ? cells[i].position : 0;
    const double scale = 1 / (1.0 + cells[i].change);
    nodes[i] = static_cast<std::int32_t>(position);
    far[i] = scale * (position - static_cast<float>(nodes[i]));
    near[i] = scale - far[i];
    own[i] = 1 - scale;
  }
  for (Index i = 0; i < n; ++i) {
    blend(table.lines + nodes[i] * table.n_classes, table.n_classes, width, near[i], far[i],
          table.shift, out + i * width);
  }
  for (Index i = 0; i < n; ++i) {
    double* line = out + i * width;
    if (cells[i].position >= 0) [[likely]] {
      double& posterior = line[labels[numbers[i]]];
      posterior = std::max(posterior + own[i], table.shift);
      continue;
    }
    std::fill_n(line, Index{width}, table.shift + 1 / static_cast<double>(table.n_classes));
    if (std::isnan(cells[i].position)) continue;  // A missing value.
    const float* exception =
        table.exceptions + static_cast<Index>(-1 - cells[i].position) * table.n_classes;
    for (Index l = 0; l < table.n_classes; ++l) line[l] = exception[l] + table.shift;
  }
}

}  // namespace

double TrainingPosteriors::bytes_needed(const Columns& columns) {
  constexpr double kUsualNodes = 100;
  const auto n_classes = static_cast<double>(columns.shape().n_classes);
  double bytes = 200 * static_cast<double>(columns.shape().n_lines());
  for (Index k = 0; k < columns.shape().n_sources; ++k) {
    if (columns.empty(k)) continue;
    const auto n_lines = static_cast<double>(columns.lines(k).size());
    bytes += sizeof(Feature) + n_lines * sizeof(Cell) +
             std::min(n_lines, kUsualNodes) * (n_classes * sizeof(float) + sizeof(double));
  }
  return bytes;
}

TrainingPosteriors::TrainingPosteriors(const Columns& columns, const DensityOptions& options,
                                       double widening, std::optional<Link> link, Team& team)
    : columns_(columns),
      link_(link),
      exact_(options.exact),
      leave_one_out_(options.leave_one_out),
      densities_(std::make_shared<Densities>()) {
  shape_ = columns.shape();
  check(options, shape_);
  const Index n_columns = shape_.n_sources;
  Indices candidates;
  cell_starts_.assign(n_columns + 1, 0);
  for (std::int32_t k = 0; k < n_columns; ++k) {
    cell_starts_[k + 1] = cell_starts_[k] + ssize(columns.lines(k));
    if (!columns.empty(k)) candidates.push_back(k);
  }
  if (!exact_) cells_ = Buffer<Cell>(cell_starts_.back());

  std::vector<Feature>& features = densities_->features;
  features.resize(candidates.size());
  exceptions_.resize(candidates.size());
  std::vector<FeatureEstimator> estimators(team.size(),
                                           FeatureEstimator(columns, options, widening));
  const Index n = ssize(candidates);
  const Index block = std::clamp<Index>(20'000 * n / (cell_starts_.back() + 1), 1, 64);
  team.announce("posteriors", 0);
  team.run_blocks(n, block, 50 * static_cast<double>(cell_starts_.back()),
                  [&](Index begin, Index end, int worker) {
                    for (Index i = begin; i < end; ++i) {
                      std::optional<Feature> feature = estimators[worker].fit(candidates[i]);
                      if (!feature) continue;
                      if (!exact_) {
                        estimators[worker].locate_lines(
                            *feature, &cells_[cell_starts_[candidates[i]]], exceptions_[i]);
                      }
                      features[i] = std::move(*feature);
                    }
                    if (worker == 0)
                      team.announce("posteriors",
                                    static_cast<double>(end) / static_cast<double>(n));
                  });

  densities_->n_classes = shape_.n_classes;
  densities_->places.assign(n_columns, -1);
  for (Index i = 0; i < n; ++i) {
    if (features[i].mixture.bandwidths.empty()) continue;
    const auto source = static_cast<std::int32_t>(source_columns_.size());
    std::swap(features[source], features[i]);
    std::swap(exceptions_[source], exceptions_[i]);
    densities_->places[candidates[i]] = source;
    source_columns_.push_back(candidates[i]);
  }
  shape_.n_sources = ssize(source_columns_);
  features.resize(shape_.n_sources);
  for (const FeatureEstimator& estimator : estimators) {
    densities_->n_fallbacks += estimator.n_fallbacks();
  }
}

Positions TrainingPosteriors::lines(Index source) const {
  return columns_.lines(source_columns_[source]);
}

void TrainingPosteriors::read(Index source, Positions numbers, double* out) const {
  if (!exact_ && link_ == Link::linear) {  // The usual case, in one pass.
    read_cells(source, numbers, -1 / static_cast<double>(shape_.n_classes), out);
  } else {
    exact_ ? read_formula(source, numbers, out) : read_cells(source, numbers, 0, out);
    if (link_) apply_link(*link_, out, ssize(numbers), shape_.n_classes);
  }
  if (shape_.n_groups == 0) return;
  const Index width = shape_.width();
  const Index n_nonzeros = ssize(numbers) - shape_.n_groups;
  for (Index i = 0; i < n_nonzeros; ++i) {
    const double* shared = out + (n_nonzeros + shape_.group[numbers[i]]) * width;
    for (Index l = 0; l < width; ++l) out[i * width + l] -= shared[l];
  }
}

void TrainingPosteriors::read_cells(Index source, Positions numbers, double shift,
                                    double* out) const {
  const std::span<const Cell> cells = cells_of(source);
  // A sparse column's cells are in the order of its lines, and are only ever read together.
  const bool sparse = shape_.n_groups > 0;
  const bool in_a_row =
      sparse || (!numbers.empty() && numbers.back() - numbers.front() + 1 == ssize(numbers));
  const Table table{densities_->features[source].table.data(), exceptions_[source].data(),
                    shape_.n_classes, shift};
  const Index later = std::min(source + kAhead, shape_.n_sources - 1);
  const std::span<const float> later_table = densities_->features[later].table;
  const Index per_cell = ssize(later_table) / ssize(cells);
  with_width(shape_.width(), [&](auto width) {
    vectorized([=, labels = columns_.labels().data(), later_cells = cells_of(later).data()]()
                   LINDEP_INLINE {
                     std::array<Cell, kCellBatch> picked;
                     for (Index first = 0; first < ssize(numbers); first += kCellBatch) {
                       const Positions batch =
                           numbers.subspan(first, std::min(kCellBatch, ssize(numbers) - first));
                       const Index at = sparse ? first : batch.front();
                       if (in_a_row) {  // Probably a pass over all the sources.
                         prefetch(later_cells + at, ssize(batch));
                         prefetch(later_table.data() + at * per_cell, ssize(batch) * per_cell);
                       } else {
                         for (Index i = 0; i < ssize(batch); ++i) picked[i] = cells[batch[i]];
                       }
                       expand(in_a_row ? &cells[at] : picked.data(), batch, labels, table, width,
                              out + first * width);
                     }
                   });
  });
}

std::span<const Cell> TrainingPosteriors::cells_of(Index source) const {
  const Index* starts = &cell_starts_[source_columns_[source]];
  return {&cells_[starts[0]], &cells_[starts[1]]};
}

void TrainingPosteriors::read_formula(Index source, Positions numbers, double* out) const {
  const Mixture& mixture = densities_->features[source].mixture;
  Vector values;
  Vector counts;
  columns_.read(source_columns_[source], values, counts);
  std::fill_n(out, ssize(numbers) * shape_.width(), 1 / static_cast<double>(shape_.n_classes));
  for (Index i = 0; i < ssize(numbers); ++i) {
    const Index at = shape_.n_groups == 0 ? numbers[i] : i;
    if (std::isnan(values[at]) || counts[at] == 0) continue;
    const double weight = leave_one_out_ ? columns_.weights()[numbers[i]] : 0;
    mixture.posteriors(values[at], out + i * shape_.width(),
                       leave_out(mixture, columns_.labels()[numbers[i]], weight));
  }
}

void TrainingPosteriors::write_tensor(Positions rows, double* out, Team& team) const {
  const Index n_classes = shape_.n_classes;
  const Index n_columns = densities_->n_columns();
  const Index width = shape_.width();
  const auto size = static_cast<double>(shape_.n_samples * n_columns * n_classes);
  team.run_blocks(
      n_columns, exact_ ? 1 : 32, exact_ ? 100 * size : size, [&](Index begin, Index end, int) {
        Vector buffer(shape_.n_lines() * width);
        Vector by_sample(shape_.n_samples * width);
        for (Index k = begin; k < end; ++k) {
          if (const Index source = densities_->places[k]; source >= 0) {
            read_by_sample(source, buffer.data(), by_sample.data());
          } else {
            std::ranges::fill(by_sample, link_ ? 0 : 1 / static_cast<double>(n_classes));
          }
          for (Index j = 0; j < shape_.n_samples; ++j) {
            std::copy_n(&by_sample[j * width], n_classes,
                        out + (rows[j] * n_columns + k) * n_classes);
          }
        }
      });
}

}  // namespace lindep
