#include "fit/densities/cell_scores.hpp"

#include <array>
#include <atomic>
#include <cmath>

#include "model/link.hpp"

namespace lindep {
namespace {

constexpr Index kCheckedBytes = Index{32} << 20;

double nearest(Values ascending, double x) {
  const auto above = std::lower_bound(ascending.begin(), ascending.end() - 1, x);
  return above != ascending.begin() && x - above[-1] < *above - x ? above[-1] : *above;
}

constexpr Index kCellBatch = 64;
constexpr Index kAhead = 4;  // In sources.

struct Table {
  const float* lines;
  const float* exceptions;
  Index n_classes;
  double shift;    // Added to every posterior.
  double leaving;  // 1 to leave each sample out, or else 0.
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
    const double scale = 1 / (1 + table.leaving * cells[i].change);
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

double CellScores::bytes_needed(const Columns& columns, const DensityPlan& plan,
                                Positions candidates, Team& team) {
  const Scores::Shape& shape = columns.shape();
  double bytes =
      200 * static_cast<double>(shape.n_lines() * std::min<Index>(team.size(), ssize(candidates)));
  for (const Index k : candidates)
    bytes += static_cast<double>(sizeof(Feature) + 100 + columns.lines(k).size() * sizeof(Cell));

  const Index n_tried = std::min<Index>(ssize(candidates) / 64, 32);
  FeatureEstimator estimator(columns, plan);
  for (Index i = 0; i < n_tried; ++i) {
    const auto feature = estimator.fit(candidates[(2 * i + 1) * ssize(candidates) / (2 * n_tried)]);
    if (feature)
      bytes +=
          feature->bytes() * static_cast<double>(ssize(candidates)) / static_cast<double>(n_tried);
    team.poll();
  }
  return bytes;
}

CellScores::CellScores(const Columns& columns, const DensityPlan& plan, Positions candidates,
                       Team& team)
    : TrainingScores(columns, plan), cell_starts_(shape_.n_sources + 1) {
  for (const Index k : candidates) cell_starts_[k + 1] = ssize(columns.lines(k));
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  cells_ = Buffer<Cell>(cell_starts_.back());

  const Index n = ssize(candidates);
  std::vector<Feature>& features = densities_->features;
  features.resize(n);
  exceptions_.resize(n);
  std::vector<FeatureEstimator> estimators(team.size(), FeatureEstimator(columns, plan));
  std::atomic<Index> n_bytes = 0;
  const auto fit = [&](Index begin, Index end, int worker) {
    for (Index i = begin; i < end; ++i) {
      std::optional<Feature> feature = estimators[worker].fit(candidates[i]);
      if (!feature) continue;
      estimators[worker].locate_lines(*feature, &cells_[cell_starts_[candidates[i]]],
                                      exceptions_[i]);
      features[i] = std::move(*feature);
      // The estimate came from a few features, so the room is checked again as the tables grow.
      const auto more = static_cast<Index>(features[i].bytes()) + 4 * ssize(exceptions_[i]);
      const Index so_far = n_bytes += more;
      if (so_far % kCheckedBytes < more)
        require_memory(4 * static_cast<double>(std::max(more, kCheckedBytes)),
                       "Going on with the densities' tables", kTableRemedy);
    }
  };
  const Index block = std::clamp<Index>(20'000 * n / (cell_starts_.back() + 1), 1, 64);
  fit_blocks(n, block, 50 * static_cast<double>(cell_starts_.back()), team, fit);

  Indices informative;
  for (Index i = 0; i < n; ++i) {
    if (features[i].mixture.bandwidths.empty()) continue;
    std::swap(features[informative.size()], features[i]);
    std::swap(exceptions_[informative.size()], exceptions_[i]);
    informative.push_back(candidates[i]);
  }
  features.resize(informative.size());
  set_sources(std::move(informative));
  for (const FeatureEstimator& estimator : estimators)
    densities_->n_fallbacks += estimator.n_fallbacks();
  if (plan.centre) find_centres(team);
  if (shape_.n_groups > 0 && !leave_one_out_) merge_groups();
}

// With no sample left out, all zeros of a feature have one line. The first group serves for all,
// and borrows another's cell where it has no zeros itself.
void CellScores::merge_groups() {
  for (const Index k : source_columns_) {
    const std::span groups(&cells_[cell_starts_[k + 1] - shape_.n_groups], shape_.n_groups);
    const auto held = std::ranges::find_if(groups, [](Cell cell) { return cell.position >= 0; });
    if (held != groups.end()) groups.front() = *held;
  }
  shape_.n_groups = 1;
  std::ranges::fill(shape_.group, 0);
}

// A centre is the mean over the classes of their samples' mean scores, with no sample left out.
void CellScores::find_centres(Team& team) {
  const Index n_classes = shape_.n_classes;
  const Index width = shape_.width();
  const auto operations = static_cast<double>(cell_starts_.back() * width);
  team.run_blocks(shape_.n_sources, 16, operations, [&](Index begin, Index end, int) {
    Vector values;
    Vector masses;
    Vector scores;
    for (Index source = begin; source < end; ++source) {
      Feature& feature = densities_->features[source];
      const Positions numbers = lines(source);
      columns_.read(source_columns_[source], values, masses);
      scores.resize(ssize(numbers) * width);
      feature.read(values, plan_.link, scores.data());
      Vector totals(n_classes);
      for (Index i = 0; i < ssize(numbers); ++i) {
        masses[i] *= std::isnan(values[i]) ? 0 : columns_.weights()[numbers[i]];
        totals[columns_.labels()[numbers[i]]] += masses[i];
      }
      const auto n_observed = static_cast<double>(n_classes - std::ranges::count(totals, 0.0));
      Vector centre(n_classes);
      for (Index i = 0; i < ssize(numbers); ++i) {
        if (masses[i] == 0) continue;
        const double share = masses[i] / totals[columns_.labels()[numbers[i]]] / n_observed;
        for (Index l = 0; l < n_classes; ++l) centre[l] += share * scores[i * width + l];
      }
      if (n_classes == 2) centre[1] = -centre[0];
      feature.centre.assign(centre.begin(), centre.end());
    }
  });
}

Positions CellScores::lines(Index source) const {
  const Positions all = columns_.lines(source_columns_[source]);
  return all.first(ssize(all) - columns_.shape().n_groups + shape_.n_groups);
}

void CellScores::read_linked(Index source, Positions numbers, double* out) const {
  const bool exact = densities_->features[source].kind == Feature::Kind::exact;
  if (!exact && plan_.link == Link::linear)  // The usual case, in one pass.
    return read_cells(source, numbers, -1 / static_cast<double>(shape_.n_classes), out);
  exact ? read_formula(source, numbers, out) : read_cells(source, numbers, 0, out);
  if (plan_.link) apply_link(*plan_.link, out, ssize(numbers), shape_.n_classes);
}

void CellScores::read(Index source, Positions numbers, double* out) const {
  read_linked(source, numbers, out);
  const Index width = shape_.width();
  const std::vector<float>& centre = densities_->features[source].centre;
  for (Index i = 0; !centre.empty() && i < ssize(numbers); ++i) {
    if (std::isnan(cells_of(source)[shape_.n_groups == 0 ? numbers[i] : i].position)) continue;
    for (Index l = 0; l < shape_.n_classes; ++l) out[i * width + l] -= centre[l];
  }
  if (shape_.n_groups == 0) return;
  const Index n_nonzeros = ssize(numbers) - shape_.n_groups;
  for (Index i = 0; i < n_nonzeros; ++i) {
    const double* shared = out + (n_nonzeros + shape_.group[numbers[i]]) * width;
    for (Index l = 0; l < width; ++l) out[i * width + l] -= shared[l];
  }
}

void CellScores::read_cells(Index source, Positions numbers, double shift, double* out) const {
  const std::span<const Cell> cells = cells_of(source);
  // A sparse column's cells are in the order of its lines, and are only ever read together.
  const bool sparse = shape_.n_groups > 0;
  const bool in_a_row =
      sparse || (!numbers.empty() && numbers.back() - numbers.front() + 1 == ssize(numbers));
  const Table table{densities_->features[source].table.data(), exceptions_[source].data(),
                    shape_.n_classes, shift, leave_one_out_ ? 1.0 : 0.0};
  const Index later = std::min(source + kAhead, shape_.n_sources - 1);
  const std::span<const float> later_table = densities_->features[later].table;
  const Index per_cell = ssize(later_table) / ssize(cells);
  const Cell* later_cells = cells_of(later).data();
  with_width(shape_.width(), [&](auto width) {
    vectorized([=, labels = columns_.labels().data()]() LINDEP_INLINE {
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

std::span<const Cell> CellScores::cells_of(Index source) const {
  const Index* starts = &cell_starts_[source_columns_[source]];
  return {&cells_[starts[0]], &cells_[starts[1]]};
}

void CellScores::read_formula(Index source, Positions numbers, double* out) const {
  const Feature& feature = densities_->features[source];
  const Mixture& mixture = feature.mixture;
  Vector values;
  Vector counts;
  columns_.read(source_columns_[source], values, counts);
  std::fill_n(out, ssize(numbers) * shape_.width(), 1 / static_cast<double>(shape_.n_classes));
  for (Index i = 0; i < ssize(numbers); ++i) {
    const Index at = shape_.n_groups == 0 ? numbers[i] : i;
    if (std::isnan(cells_of(source)[at].position)) continue;
    const double weight = leave_one_out_ && counts[at] > 0 ? columns_.weights()[numbers[i]] : 0;
    const Index label = columns_.labels()[numbers[i]];
    // The sample's atom may differ from its value in the last bits.
    double atom = feature.on_axis(values[at]);
    if (weight > 0) atom = nearest(mixture.atoms(label).values, atom);
    mixture.posteriors(atom, out + i * shape_.width(), leave_out(mixture, label, weight));
  }
}

}  // namespace lindep
