#include "fit/densities/ranked_scores.hpp"

#include "numeric/tiles.hpp"

namespace lindep {
namespace {

constexpr Index kSegments = kRankNodes + 1;
constexpr Index kAtOnce = 4;  // Sources whose terms are added before a sample's line is stored.
constexpr double kLeastTabledShrinkage = 0.05;  // With less, a posterior can swing between nodes.

// Segments are stored run after run of classes. One takes 256 bytes, so a position's high byte is
// its offset.
constexpr Index segments_size(Index width) { return 2 * kSegments * round_up(width, kRun); }
constexpr Index offset_of(Index label) {
  return label / kRun * 2 * kSegments * kRun + label % kRun;
}

LINDEP_INLINE inline const double* segment_at(const double* first, Index position) {
  static_assert(2 * kRun * sizeof(double) == 256);
  return reinterpret_cast<const double*>(reinterpret_cast<const char*>(first) +
                                         (position & 0xFF00));
}

// Room for `size` numbers that starts a cache line, so that no Quad straddles two.
double* aligned(Vector& scratch, Index size) {
  scratch.resize(std::max(ssize(scratch), size + 8));
  void* start = scratch.data();
  std::size_t room = scratch.size() * sizeof(double);
  return static_cast<double*>(std::align(64, 0, start, room));
}

bool equal_weights_within_classes(const Columns& columns) {
  Vector weights(columns.shape().n_classes);
  for (Index j = 0; j < columns.shape().n_samples; ++j) {
    double& weight = weights[columns.labels()[j]];
    if (weight > 0 && weight != columns.weights()[j]) return false;
    weight = columns.weights()[j];
  }
  return true;
}

}  // namespace

bool RankedScores::suit(const Columns& columns, const DensityPlan& plan) {
  const DensityOptions& options = *plan.options;
  return plan.rank_rule && plan.rank_rule->least >= kNarrowestTabled && !columns.sparse() &&
         !options.exact && options.kernel == Kernel::gaussian && plan.link != Link::log &&
         plan.shrinkage >= kLeastTabledShrinkage &&
         (!plan.leave_one_out || equal_weights_within_classes(columns));
}

double RankedScores::bytes_needed(const Columns& columns, int n_threads) {
  const Scores::Shape& shape = columns.shape();
  const Index n = shape.n_samples;
  // A table, what leaving out needs, and a centre; then the predictor's origins.
  const Index per_feature = 2 * n + Index{sizeof(RankMap)} + 24 +
                            4 * (kRankNodes + 2) * (shape.n_classes + 1) + 8 * shape.width();
  const Index tiles = 8 * n * (tiled_columns(n) + 2 * kTileWidth);
  return static_cast<double>(shape.n_sources * per_feature + n_threads * tiles);
}

RankedScores::RankedScores(const Columns& columns, const DensityPlan& plan, Team& team)
    : TrainingScores(columns, plan),
      cohorts_{{-1, up_to(shape_.n_samples)}},
      ones_(shape_.width(), 1.0),
      positions_(shape_.n_sources * shape_.n_samples),
      leaving_(shape_.n_sources * (shape_.n_classes + kRankNodes)) {
  const Index n = shape_.n_samples;
  const Index n_classes = shape_.n_classes;
  const Index n_columns = shape_.n_sources;
  for (Index l = 0; l < n_classes; ++l) cohorts_.push_back({l, {}});
  for (const std::int32_t j : cohorts_[0].samples)
    cohorts_[1 + columns.labels()[j]].samples.push_back(j);

  const auto ranked = std::make_shared<RankTables>(n_columns, n_classes, plan.centre);
  densities_->ranked = ranked;
  RankTables& tables = *ranked;
  std::vector tabulators(team.size(), RankTabulator(columns, plan));

  const auto fit = [&](Index begin, Index end, int worker) {
    rank_columns(columns, begin, end, &tables.maps[begin], &positions_[begin * n],
                 team.arena(worker));
    std::vector<float> unused(n_classes);
    for (Index k = begin; k < end; ++k) {
      float* ratios = &leaving_[k * (n_classes + kRankNodes)];
      float* centre = plan.centre ? &tables.centres[k * n_classes] : unused.data();
      if (tables.maps[k].constant()) continue;
      tables.bandwidths[k] = tabulators[worker].fit(&positions_[k * n], tables.table(k), centre,
                                                    ratios, ratios + n_classes);
    }
  };
  fit_blocks(n_columns, tiled_columns(n), 10 * static_cast<double>(n * n_columns), team, fit);

  for (const Index k : plan.categorical) tables.bandwidths[k] = 0;
  Indices informative = up_to(n_columns);
  std::erase_if(informative, [&](Index k) { return tables.bandwidths[k] == 0; });
  tables.keep(informative);
  set_sources(std::move(informative));
}

std::span<const RankedScores::Cohort> RankedScores::cohorts() const {
  return leave_one_out_ ? std::span(cohorts_).subspan(1) : std::span(cohorts_).first(1);
}

const Position* RankedScores::positions(Index source) const {
  return &positions_[source_columns_[source] * shape_.n_samples];
}

// Asks for the table, and for enough of the positions that the processor fetches the rest.
void RankedScores::prefetch_source(Index source) const {
  if (source >= shape_.n_sources) return;
  prefetch(densities_->ranked->table(source),
           std::min<Index>(densities_->ranked->table_size(), 256));
  prefetch(positions(source), std::min<Index>(shape_.n_samples, 128));
}

std::array<double, kRankNodes> RankedScores::kept_shares(Index source, Index label) const {
  std::array<double, kRankNodes> kept;  // 1 / (1 + change).
  kept.fill(1);
  if (label < 0) return kept;
  const Index n_classes = shape_.n_classes;
  const float* table = densities_->ranked->table(source);
  const float* ratios = &leaving_[source_columns_[source] * (n_classes + kRankNodes)];
  const float* peaks = ratios + n_classes;
  const double ratio = ratios[label];
  for (Index i = 0; i < kRankNodes; ++i) kept[i] = table[i * n_classes + label];
  for (Index i = 0; i < kRankNodes; ++i)
    kept[i] = 1 / (1 + std::max(ratio * (kept[i] - peaks[i]), -kept[i]));
  return kept;
}

void RankedScores::unfold(Index source, Index label, const double* factors,
                          double* segments) const {
  vectorized([=, this]() LINDEP_INLINE {
    const RankTables& tables = *densities_->ranked;
    const Index n_classes = shape_.n_classes;
    const Index width = shape_.width();
    const float* table = tables.table(source);
    const std::array<double, kRankNodes> kept = kept_shares(source, label);
    for (Index l = 0; l < width; l += 4) {
      const auto by_class = [&](auto value) LINDEP_INLINE {
        const auto at = [&](Index c) LINDEP_INLINE { return c < n_classes ? value(c) : 0.0; };
        return Quad{at(l), at(l + 1), at(l + 2), at(l + 3)};
      };
      const Quad origin =
          by_class([&](Index c) { return plan_.link ? tables.origin(source, c) : 0; });
      const Quad own = by_class([&](Index c) { return c == label ? 1.0 : 0.0; });
      const Quad factor = quad(factors + l);
      const auto at_node = [&](Index i) LINDEP_INLINE {
        const Quad posteriors = widened(table + i * n_classes + l);
        return factor * ((label < 0 ? posteriors : own + kept[i] * (posteriors - own)) - origin);
      };
      double* segment = segments + offset_of(l);
      Quad start = at_node(0);
      for (Index i = 0; i < kRankNodes; ++i, segment += 2 * kRun) {
        const Quad end = i + 1 < kRankNodes ? at_node(i + 1) : start;
        quad(segment) = start;
        quad(segment + kRun) = end - start;
        start = end;
      }
      quad(segment) = Quad{} + (plan_.link ? 0 : tables.prior);
      quad(segment + kRun) = Quad{};
    }
  });
}

void RankedScores::read(Index source, Positions numbers, double* out) const {
  const Index width = shape_.width();
  const Position* at = positions(source);
  Vector scratch;
  double* segments = aligned(scratch, segments_size(width));
  const bool all = ssize(numbers) == shape_.n_samples;
  for (const Cohort& cohort : cohorts()) {
    unfold(source, cohort.label, ones_.data(), segments);
    const Positions samples = all ? cohort.samples : numbers;
    vectorized([=, label = cohort.label, labels = columns_.labels().data()]() LINDEP_INLINE {
      for (Index i = 0; i < ssize(samples); ++i) {
        const Index j = samples[i];
        if (label >= 0 && labels[j] != label) continue;
        const double* segment = segment_at(segments, at[j]);
        const double t = fraction_at(at[j]);
        double* line = out + (all ? j : i) * width;
        for (Index l = 0; l < width; l += 4)
          quad(line + l) = quad(segment + offset_of(l)) + t * quad(segment + offset_of(l) + kRun);
      }
    });
  }
}

void RankedScores::add_scores(Positions sources, const Product& product, Vector& scratch) const {
  const Index width = shape_.width();
  const Index size = segments_size(width);
  double* segments = aligned(scratch, kAtOnce * (size + width));
  double* weights = segments + kAtOnce * size;
  for (Index k = 0; k < ssize(sources);) {
    // The next few sources that have any weight. A short batch is filled up with zero weights.
    std::array<Index, kAtOnce> batch;
    std::fill_n(weights, kAtOnce * width, 0.0);
    Index count = 0;
    for (; k < ssize(sources) && count < kAtOnce; ++k) {
      bool weighs = false;
      for (Index l = 0; l < shape_.n_classes; ++l)
        weighs |= (weights[count * width + l] = product.weights[l * product.class_stride + k]) != 0;
      if (weighs) batch[count++] = sources[k];
    }
    if (count == 0) return;
    std::fill(batch.begin() + count, batch.end(), batch[0]);
    std::array<const Position*, kAtOnce> at;
    for (Index c = 0; c < kAtOnce; ++c) {
      at[c] = positions(batch[c]);
      prefetch_source(batch[c] + kAtOnce);
    }

    for (const Cohort& cohort : cohorts()) {
      for (Index c = 0; c < kAtOnce; ++c)
        unfold(batch[c], cohort.label, weights + c * width, segments + c * size);
      vectorized([=, samples = Positions(cohort.samples), scores = product.scores]() LINDEP_INLINE {
        for_each_run(width, [=](Index l, auto quads) LINDEP_INLINE {
          const double* run = segments + 2 * kSegments * l;
          for (const Index j : samples) {
            double* line = scores + j * width + l;
            Quad sums[quads];  // NOLINT(modernize-avoid-c-arrays)
            for (int q = 0; q < quads; ++q) sums[q] = quad(line + 4 * q);
#pragma GCC unroll 4
            for (Index c = 0; c < kAtOnce; ++c) {
              const Index position = at[c][j];
              const double* start = segment_at(run + c * size, position);
              const double t = fraction_at(position);
              for (int q = 0; q < quads; ++q)
                sums[q] = sums[q] + quad(start + 4 * q) + t * quad(start + kRun + 4 * q);
            }
            for (int q = 0; q < quads; ++q) quad(line + 4 * q) = sums[q];
          }
        });
      });
    }
  }
}

void RankedScores::add_gradient(Positions sources, const Product& product, Vector& scratch) const {
  const Index width = shape_.width();
  const Index n_classes = shape_.n_classes;
  double* segments = aligned(scratch, segments_size(width));
  for (const Cohort& cohort : cohorts()) {
    Indices active = cohort.samples;  // Most duals are zero.
    std::erase_if(active, [&](Index j) {
      const Values line(product.coefficients + j * width, n_classes);
      return std::ranges::all_of(line, [](double coefficient) { return coefficient == 0; });
    });
    for (Index k = 0; k < ssize(sources) && !active.empty(); ++k) {
      if (cohort.label <= 0) prefetch_source(sources[k] + 1);
      unfold(sources[k], cohort.label, ones_.data(), segments);
      vectorized([=, samples = Positions(active), at = positions(sources[k])]() LINDEP_INLINE {
        for_each_run(width, [=](Index l, auto quads) LINDEP_INLINE {
          Quad sums[quads]{};  // NOLINT(modernize-avoid-c-arrays)
          for (const Index j : samples) {
            const double* start = segment_at(segments + 2 * kSegments * l, at[j]);
            const double* coefficients = product.coefficients + j * width + l;
            const double t = fraction_at(at[j]);
            for (int q = 0; q < quads; ++q)
              sums[q] += quad(coefficients + 4 * q) *
                         (quad(start + 4 * q) + t * quad(start + kRun + 4 * q));
          }
          std::array<double, 4 * quads> totals;
          for (int q = 0; q < quads; ++q) quad(&totals[4 * q]) = sums[q];
          for (Index c = l; c < std::min<Index>(l + 4 * quads, n_classes); ++c)
            product.gradient[c * product.class_stride + k] += totals[c - l];
        });
      });
    }
  }
}

void RankedScores::multiply(Positions sources, std::span<const Product> products,
                            Vector& scratch) const {
  for (const Product& product : products) {
    if (product.wants_scores) add_scores(sources, product, scratch);
    if (product.wants_gradient) add_gradient(sources, product, scratch);
  }
}

// Scores are linear between the nodes, so each class's mean needs only its masses at the nodes.
Vector RankedScores::contrasts(const Samples& samples, const Vector& costs, Team& team) const {
  using Masses = std::array<double, kRankNodes + 2>;  // Missing values go to the last two.
  const RankTables& tables = *densities_->ranked;
  const Index n_classes = shape_.n_classes;
  Vector totals(n_classes);
  for (Index j = 0; j < samples.size(); ++j) totals[samples.labels[j]] += costs[j];
  const auto n_present = static_cast<double>(n_classes - std::ranges::count(totals, 0.0));
  Vector all(n_classes * shape_.n_sources);
  const auto contrast = [&](Index begin, Index end, int) {
    std::vector<Masses> masses(n_classes);
    Vector gained(n_classes);  // Each class's mean of what leaving out adds to its own posterior.
    for (Index k = begin; k < end; ++k) {
      std::ranges::fill(masses, Masses{});
      const Position* at = positions(k);
      for (Index j = 0; j < samples.size(); ++j) {
        double* pair = &masses[samples.labels[j]][node_at(at[j])];
        pair[0] += costs[j] * (1 - fraction_at(at[j]));
        pair[1] += costs[j] * fraction_at(at[j]);
      }
      Masses mean{};
      double mean_observed = 0;
      Vector observed(n_classes);
      for (Index l = 0; l < n_classes; ++l) {
        if (totals[l] == 0) continue;
        const auto kept = kept_shares(k, leave_one_out_ ? l : -1);
        gained[l] = 0;
        for (Index i = 0; i < kRankNodes; ++i) {
          const double mass = masses[l][i] / totals[l];
          observed[l] += mass;
          gained[l] += mass * (1 - kept[i]);
          mean[i] += (masses[l][i] = mass * kept[i]) / n_present;
        }
        mean_observed += observed[l] / n_present;
      }
      for (Index l = 0; l < n_classes; ++l) {
        if (totals[l] == 0) continue;
        double sum =
            gained[l] * (1 - 1 / n_present) - tables.origin(k, l) * (observed[l] - mean_observed);
        for (Index i = 0; i < kRankNodes; ++i)
          sum += (masses[l][i] - mean[i]) * tables.table(k)[i * n_classes + l];
        all[l * shape_.n_sources + k] = sum;
      }
    }
  };
  team.run_blocks(shape_.n_sources, 256, static_cast<double>(4 * samples.size() * shape_.n_sources),
                  contrast);
  return all;
}

// Ranks spread evenly, so a table's nodes stand in for the samples.
void RankedScores::summarise(Positions sources, Summary* summaries, double* spreads, double* sums,
                             Vector& scratch) const {
  const Index n_classes = shape_.n_classes;
  const Index width = shape_.width();
  const Vector weights(sources.size(), 1.0);
  add_scores(sources, {weights.data(), nullptr, 0, nullptr, sums}, scratch);
  double* segments = aligned(scratch, segments_size(width));
  for (Index k = 0; k < ssize(sources); ++k) {
    Summary& summary = summaries[k] = {};
    for (const Cohort& cohort : cohorts()) {
      unfold(sources[k], cohort.label, ones_.data(), segments);
      for (Index l = 0; l < n_classes; ++l) {
        double total = 0;
        double squares = 0;
        for (Index i = 0; i < kRankNodes; ++i) {
          const double score = segments[2 * i * kRun + offset_of(l)];
          total += score;
          squares += score * score;
          summary.largest = std::max(summary.largest, std::abs(score));
        }
        spreads[k * n_classes + l] =
            std::sqrt(std::max(squares / kRankNodes - square(total / kRankNodes), 0.0));
      }
      for (Index i = 0; i < kRankNodes; ++i) {
        const double* line = segments + 2 * i * kRun;
        summary.asymmetry = std::max(summary.asymmetry, std::abs(line[0] + line[1]));
      }
    }
    // Equal positions make equal tables.
    summary.fingerprint =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(positions(sources[k])),
                                       shape_.n_samples * sizeof(Position)});
  }
}

void RankedScores::read_columns(Index source, std::span<const Column> columns,
                                Vector& scratch) const {
  if (leave_one_out_) return Scores::read_columns(source, columns, scratch);
  const RankTables& tables = *densities_->ranked;
  vectorized([&, at = positions(source), table = tables.table(source)]() LINDEP_INLINE {
    for (const Column& column : columns) {
      std::array<std::array<double, 2>, kSegments> segments{};
      const double origin = tables.origin(source, column.label);
      for (Index i = 0; i < kRankNodes; ++i) {
        segments[i][0] = table[i * shape_.n_classes + column.label] - origin;
        if (i > 0) segments[i - 1][1] = segments[i][0] - segments[i - 1][0];
      }
      double* out = column.out;
      for (const Index j : column.samples) {
        const auto& [start, rise] = segments[node_at(at[j])];
        *out++ = start + fraction_at(at[j]) * rise;
      }
    }
  });
}

}  // namespace lindep
