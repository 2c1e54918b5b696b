#include "fit/densities/training.hpp"

#include <atomic>

#include "fit/densities/bandwidth.hpp"
#include "fit/densities/joined_scores.hpp"
#include "fit/fusion/importance.hpp"

namespace lindep {
namespace {

constexpr double kFitGraceSeconds = 0.5;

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

}  // namespace

std::unique_ptr<TrainingScores> TrainingScores::fit(const Columns& columns, const DensityPlan& plan,
                                                    Callback<double> require_room, Team& team) {
  check(*plan.options, columns.shape());
  team.announce("posteriors", 0);
  if (RankedScores::suit(columns, plan)) {
    const Index n_categories = ssize(plan.categorical);
    require_room(RankedScores::bytes_needed(columns, team.size()) +
                 static_cast<double>(sizeof(Cell) * n_categories * columns.shape().n_samples));
    if (n_categories == 0) return std::make_unique<RankedScores>(columns, plan, team);
    return std::make_unique<JoinedScores>(columns, plan, team);
  }
  Indices candidates = up_to(columns.shape().n_sources);
  std::erase_if(candidates, [&](Index k) { return columns.empty(k); });
  require_room(CellScores::bytes_needed(columns, plan, candidates, team));
  return std::make_unique<CellScores>(columns, plan, candidates, team);
}

TrainingScores::TrainingScores(const Columns& columns, const DensityPlan& plan)
    : columns_(columns),
      plan_(plan),
      leave_one_out_(plan.leave_one_out),
      densities_(std::make_shared<Densities>()) {
  shape_ = columns.shape();
  densities_->n_classes = shape_.n_classes;
}

void TrainingScores::fit_blocks(Index n, Index block, double operations, Team& team,
                                Callback<Index, Index, int> fit) {
  std::atomic<double> last_in_time = team.seconds();
  team.run_blocks(n, block, operations, [&](Index begin, Index end, int worker) {
    if (!team.out_of_time()) last_in_time = team.seconds();
    if (team.seconds() > last_in_time + kFitGraceSeconds && team.out_of_time()) return;
    fit(begin, end, worker);
    if (worker == 0) team.announce("posteriors", static_cast<double>(end) / static_cast<double>(n));
  });
}

void TrainingScores::set_sources(Indices informative_columns) {
  source_columns_ = std::move(informative_columns);
  shape_.n_sources = ssize(source_columns_);
  densities_->feature_of.assign(columns_.shape().n_sources, -1);
  scatter(up_to(shape_.n_sources), source_columns_, densities_->feature_of);
}

Vector TrainingScores::contrasts(const Samples& samples, const Vector& costs, Team& team) const {
  return class_contrasts(*this, samples, costs, team);
}

std::vector<Vector> TrainingScores::weighted_sums(std::span<const Values> weights,
                                                  Team& team) const {
  // The sources are cut into parts by their number alone, so the sums do not depend on the threads.
  const Index n_sources = shape_.n_sources;
  const Index size = shape_.n_lines() * shape_.width();
  const Index n_sets = ssize(weights);
  const Index part = round_up(std::max<Index>(ceil_div(n_sources, 64), 256), block_size());
  const Indices sources = up_to(n_sources);
  const Vector no_coefficients(size);
  Vector parts(std::max<Index>(ceil_div(n_sources, part), 1) * n_sets * size);
  const auto operations = static_cast<double>(n_sources * n_sets * size);
  team.run_blocks(n_sources, part, operations, [&](Index begin, Index end, int worker) {
    Vector scratch;
    Vector unused(shape_.n_classes * block_size());
    Vector own(n_sets * ssize(unused));
    std::vector<Product> products(n_sets);
    for (Index first = begin; first < end; first += block_size()) {
      const Index count = std::min(block_size(), end - first);
      for (Index set = 0; set < n_sets; ++set) {
        double* block = &own[set * ssize(unused)];
        for (Index l = 0; l < shape_.n_classes; ++l)
          std::copy_n(&weights[set][l * n_sources + first], count, block + l * count);
        products[set] = {.weights = block,
                         .gradient = unused.data(),
                         .class_stride = count,
                         .coefficients = no_coefficients.data(),
                         .scores = &parts[(begin / part * n_sets + set) * size],
                         .wants_gradient = false};
      }
      multiply(Positions(sources).subspan(first, count), products, scratch);
      if (worker == 0) team.poll();
    }
  });
  for (Index at = n_sets * size; at < ssize(parts); ++at) parts[at % (n_sets * size)] += parts[at];

  std::vector<Vector> sums(n_sets);
  for (Index set = 0; set < n_sets; ++set) {
    for (Index l = 0; l < shape_.n_classes; ++l) {
      const auto line = [&](Index i) { return parts[set * size + i * shape_.width() + l]; };
      for (Index j = 0; j < shape_.n_samples; ++j)
        sums[set].push_back(line(j) +
                            (shape_.n_groups > 0 ? line(shape_.n_samples + shape_.group[j]) : 0));
    }
  }
  return sums;
}

void TrainingScores::write_tensor(Positions rows, double* out, Team& team) const {
  const Index n_classes = shape_.n_classes;
  const Index n_columns = densities_->n_columns();
  const Index width = shape_.width();
  const auto size = static_cast<double>(shape_.n_samples * n_columns * n_classes);
  team.run_blocks(n_columns, plan_.options->exact ? 1 : 32,
                  plan_.options->exact ? 100 * size : size, [&](Index begin, Index end, int) {
                    Vector buffer(shape_.n_lines() * width);
                    Vector by_sample(shape_.n_samples * width);
                    for (Index k = begin; k < end; ++k) {
                      if (const Index source = densities_->feature_of[k]; source >= 0) {
                        read_by_sample(source, buffer.data(), by_sample.data());
                      } else {
                        std::ranges::fill(by_sample,
                                          plan_.link ? 0 : 1 / static_cast<double>(n_classes));
                      }
                      for (Index j = 0; j < shape_.n_samples; ++j) {
                        std::copy_n(&by_sample[j * width], n_classes,
                                    out + (rows[j] * n_columns + k) * n_classes);
                      }
                    }
                  });
}

}  // namespace lindep
