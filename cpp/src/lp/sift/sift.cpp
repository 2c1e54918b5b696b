#include "lp/sift/sift.hpp"

#include <utility>

#include "lp/screen/cost.hpp"

namespace lindep {
namespace {

// About how many slots of a class have a dual: its own samples, and as many of its rivals'.
double active_slots(const Scores::Shape& shape) {
  return 2 * static_cast<double>(shape.n_samples) / static_cast<double>(shape.n_classes);
}

struct Sample {
  Indices sources;
  Vector inflations;  // The inverse of the probability with which each was drawn.
};

// Systematic sampling. A source's chance is in proportion to how far it can move the scores, so a
// few strong features among many weak ones are all drawn.
Sample draw_sample(const MergedSources& sources, const Vector& sensitivities, Index size) {
  const Index n = sources.size();
  Vector reach(n);
  for (Index i = 0; i < ssize(sensitivities); i += n) {
    for (Index k = 0; k < n; ++k) reach[k] += sensitivities[i + k] * sources.copies()[k];
  }
  const double unit = std::reduce(reach.begin(), reach.end()) / static_cast<double>(size);
  Sample sample;
  // The draws are one to a stratum, at offsets that follow no period which the sources could have.
  constexpr double kGoldenRatio = 0.6180339887498949;
  double next = kGoldenRatio;
  double passed = 0;
  for (std::int32_t k = 0; k < n; ++k) {
    const double chance = reach[k] / unit;
    if (chance < 1) passed += chance;
    Index hits = 0;
    for (; next < passed; ++hits) next = std::floor(next) + 1 + std::fmod(next + kGoldenRatio, 1);
    if (chance < 1 && hits == 0) continue;
    sample.sources.push_back(k);
    sample.inflations.push_back(chance < 1 ? static_cast<double>(hits) / chance : 1);
  }
  return sample;
}

}  // namespace

Index sample_size(const Scores::Shape& shape, Index n_sources) {
  const auto& tuning = kTuning.sift;
  const auto all = static_cast<double>(n_sources);
  const double size = std::max(tuning.least_sample,
                               tuning.sample_factor * std::cbrt(all * all * active_slots(shape)));
  return shape.n_groups == 0 && size <= tuning.max_sample_share * all ? std::llround(size) : 0;
}

Point Sifter::estimate(Report::Counts& counts) {
  const MergedSources& sources = problem_.sources();
  const Saddle& whole = problem_.saddle();
  const Index size = sample_size(sources.shape(), sources.size());
  const Sample sample = draw_sample(sources, screen_.sensitivities(), size);
  Selection selection{Indices(), up_to(whole.box[kDuals].size())};
  for (Index l = 0; l < whole.n_classes(); ++l) {
    for (const Index k : sample.sources)
      selection[kWeights].push_back(static_cast<std::int32_t>(l * sources.size() + k));
  }

  Point point = problem_.sum_rule();
  Restriction part = restrict_quantized(whole, point, selection, sources, team_);
  Box& box = part.saddle.box[kWeights];
  for (Index i = 0; i < box.size(); ++i) {
    const double value = part.point.value[kWeights][i];
    const double inflation = sample.inflations[i % ssize(sample.sources)];
    box.lower[i] = value + inflation * (box.lower[i] - value);
    box.upper[i] = value + inflation * (box.upper[i] - value);
  }
  const double error = std::sqrt(active_slots(sources.shape()) / static_cast<double>(size));
  screen_.start(problem_, part.saddle, part.point);
  screen_.advance(problem_, {"sample", part.saddle, selection[kWeights], std::nullopt}, part.point,
                  kTuning.sift.sample_gap * error * error, counts);
  point.value[kDuals] = std::move(part.point.value[kDuals]);
  part.saddle.blocks.clear();

  problem_.update_gradient(kWeights, point, team_);
  point.value[kWeights] = response(point, kTuning.sift.doubt * error);
  return point;
}

// A projected step along the gradient, so long that only a share of the weights stop short of a
// bound: those whose reduced costs are the most in doubt.
Vector Sifter::response(const Point& point, double free_share) const {
  const Box& box = problem_.saddle().box[kWeights];
  const Vector& gradient = point.gradient[kWeights];
  const Vector& sensitivities = screen_.sensitivities();
  Vector multipliers = best_response(box, gradient, team_).multipliers;
  Vector scaling(box.size());
  Vector nearness(box.size());
  team_.run(box.n_groups(), 10 * static_cast<double>(box.size()), [&](Index l, int) {
    for (Index i = box.starts[l]; i < box.starts[l + 1]; ++i) {
      scaling[i] = (box.upper[i] - box.lower[i]) / 2 / sensitivities[i];
      nearness[i] = -std::abs(gradient[i] - multipliers[l]) / sensitivities[i];
    }
  });
  const double threshold = -rough_upper_quantile(
      nearness, scaling, free_share * std::reduce(scaling.begin(), scaling.end()));
  // Ties, as in a class that has no duals, must not make the step infinite.
  const double least =
      -1e-3 * std::reduce(nearness.begin(), nearness.end()) / static_cast<double>(box.size());
  Vector weights = point.value[kWeights];
  if (least == 0) return weights;
  team_.run(box.n_groups(), 20 * static_cast<double>(box.size()), [&](Index l, int) {
    ascend(box, l, point.value[kWeights], gradient, scaling, 1 / std::max(threshold, least),
           multipliers[l], weights);
  });
  return weights;
}

bool Sifter::improve(Point& point, const DualityGap& gap, double tolerance,
                     Report::Counts& counts) {
  const auto& tuning = kTuning.sift;
  const MergedSources& sources = problem_.sources();
  const Saddle& whole = problem_.saddle();
  const double objective = gap.best[kDuals].value / problem_.budget();
  const double relative_gap = gap.total / problem_.budget() / problem_.gap_scale(objective);
  if (rounds_ == tuning.max_rounds) return false;
  if (rounds_ > 0 && relative_gap < kTuning.screen.near_gap) {
    const Restriction next(whole, point,
                           screen_.working_set(whole, point, gap, kTuning.working_set.refine));
    // A round can drop the weights beyond those that a vertex has, which are as many as its rows.
    const double cost = refining_cost(next.saddle, sources);
    const auto n_rows = static_cast<double>(next.saddle.box[kDuals].size());
    const auto n_weights = static_cast<double>(next.saddle.box[kWeights].size());
    const double saving = cost * (1 - tuning.weights_per_row * n_rows / (n_weights + 1));
    const bool stagnates = cost > tuning.least_progress * std::exchange(last_cost_, cost);
    if (stagnates || saving < tuning.round_passes * exact_pass_cost(sources)) return false;
  }

  const auto& rules = rounds_++ == 0 ? kTuning.working_set.sift : kTuning.working_set.sift_again;
  const Selection candidates = screen_.working_set(whole, point, gap, rules);
  Restriction part = restrict_quantized(whole, point, candidates, sources, team_);
  const Screen::Scope scope{"sift", part.saddle, candidates[kWeights], objective, tuning.effort};
  screen_.resume();
  screen_.advance(problem_, scope, part.point, std::max(tolerance, tuning.gap_ratio * relative_gap),
                  counts);

  for (const Side side : kSides)
    scatter(part.point.value[side], candidates[side], point.value[side]);
  return true;
}

}  // namespace lindep
