#include "fit/densities/estimator.hpp"

#include <array>
#include <numeric>
#include <utility>

#include "base/memory.hpp"
#include "fit/defaults.hpp"
#include "fit/densities/bandwidth.hpp"
#include "fit/densities/nodes.hpp"
#include "model/densities/kernel.hpp"

namespace lindep {
namespace {

// Nodes per bandwidth, by kernel: the rougher the kernel, the more it takes for the same error.
constexpr std::array<double, 4> kResolution{5, 24, 256, 24};
// Without shrinkage a posterior can swing from one class to another within a bandwidth.
constexpr double kUnshrunkResolution = 8;

// A feature is discrete if it has very few values, or not many and nearly all of them repeated.
constexpr Index kVeryFewValues = 16;
constexpr Index kFewValues = 128;
constexpr double kUnrepeatedShare = 0.05;
// Up to here the formula is cheap enough to stand in for a grid that would be too fine.
constexpr Index kAffordableValues = 1024;
constexpr Index kAffordableNodes = 1024;
constexpr double kBandwidthRatio = 32;

constexpr Index kCrowded = 40;         // Values per class.
constexpr double kBinWidth = 1. / 16;  // In bandwidths.

constexpr double kLevelBandwidth = 0.01;  // No kernel this narrow reaches from a code to the next.
constexpr double kLeastShrinkage = 1e-300;  // Turns 0 / 0 into the prior.
constexpr double kExactError = 1e-13;
constexpr double kGridError = 1e-5;

}  // namespace

FeatureEstimator::FeatureEstimator(const Columns& columns, const DensityPlan& plan)
    : columns_(columns),
      plan_(plan),
      options_(*plan.options),
      n_classes_(columns.shape().n_classes),
      categorical_(columns.shape().n_sources) {
  for (const Index column : plan.categorical) categorical_[column] = true;
  mixture_.kernel = options_.kernel;
  mixture_.bandwidths.resize(n_classes_);
}

std::optional<Feature> FeatureEstimator::fit(Index column) {
  sort(column);
  if (observed_.empty()) return std::nullopt;
  const bool categorical = categorical_[column];
  Feature feature;
  categorical ? check_codes(column) : choose_axis(feature);
  if (observed_.front().key == observed_.back().key) return std::nullopt;
  collect_atoms();
  if (std::ranges::count(mixture_.totals, 0.0) == n_classes_ - 1) return std::nullopt;
  smooth(column, categorical);

  if (categorical) {
    feature.kind = Feature::Kind::categorical;
    feature.mixture.bandwidths.assign(n_classes_, 1);
    nodes_ = distinct_;
    tabulate(feature, mixture_, mixture_.reach);
  } else if (options_.exact) {
    feature.kind = Feature::Kind::exact;
    feature.mixture = mixture_;
  } else if (choose_nodes()) {
    feature.mixture.bandwidths = mixture_.bandwidths;
    // With many samples, neighbours share a kernel. That narrows it by about 0.02%.
    const bool crowded =
        options_.kernel == Kernel::gaussian && ssize(mixture_.values) > kCrowded * n_classes_;
    if (crowded) mixture_.bin(median(all()), kBinWidth, binned_);
    tabulate(feature, crowded ? binned_ : mixture_,
             kernel_reach(options_.kernel, kGridError * plan_.shrinkage));
  } else {
    feature.kind = Feature::Kind::discrete;
    feature.mixture = mixture_;
    nodes_ = distinct_;
    tabulate(feature, mixture_, mixture_.reach);
  }
  return feature;
}

void FeatureEstimator::sort(Index column) {
  lines_ = columns_.lines(column);
  columns_.read(column, values_, counts_);
  observed_.resize(values_.size());
  Index n = 0;
  for (std::int32_t i = 0; i < ssize(values_); ++i) {
    observed_[n] = {values_[i], i};
    if (std::abs(values_[i]) > kLargestValue) [[unlikely]]
      columns_.refuse_large_value(column);
    n += static_cast<Index>(!std::isnan(values_[i]) && counts_[i] > 0);
  }
  observed_.resize(n);
  sorter_.sort(observed_);
}

void FeatureEstimator::check_codes(Index column) const {
  for (const auto& [code, index] : observed_) {
    if (code >= 0 && code == std::floor(code)) continue;
    require(false, "column ", column,
            " is categorical, so it must hold level codes 0, 1, 2, ... or NaN, but row ",
            columns_.rows()[lines_[index]], " has ", code);
  }
}

// Whether the classes explain clearly more of the variance of the ranks than of the values. They do
// if a long tail sets the values' scale, unless it is the tail that tells them apart.
bool FeatureEstimator::ranks_separate_better(const RankMap& map) const {
  const double low = observed_.front().key;
  const double range = observed_.back().key - low;
  if (!(range > 0)) return false;
  std::vector<std::array<double, 3>> sums(n_classes_);  // Of the masses, the values and the ranks.
  std::array<double, 3> all{}, squares{}, between{};
  double n_distinct = 1;
  for (double last = low; const auto& [value, index] : observed_) {
    n_distinct += std::exchange(last, value) != value ? 1 : 0;
    const double mass = columns_.weights()[lines_[index]] * counts_[index];
    const std::array own{1.0, (value - low) / range, map.rank(value)};
    for (Index a = 0; a < 3; ++a) {
      sums[columns_.labels()[lines_[index]]][a] += mass * own[a];
      all[a] += mass * own[a];
      squares[a] += mass * square(own[a]);
    }
  }
  for (Index a = 1; a < 3; ++a) {
    const double of_mean = square(all[a]) / all[0];
    for (const auto& own : sums) between[a] += own[0] > 0 ? square(own[a]) / own[0] : 0;
    between[a] = (between[a] - of_mean) / (squares[a] - of_mean);
  }
  // Ranks merge nothing of a few values, so less is asked of them there.
  const double gain =
      std::lerp(1.0, defaults::kGainOfRanks, std::min(n_distinct / kVeryFewValues, 1.0));
  return between[2] > gain * between[1] + 2 * static_cast<double>(n_classes_ - 1) / counted_.back();
}

// Chooses the feature's axis, and moves the sorted values there.
void FeatureEstimator::choose_axis(Feature& feature) {
  const bool grouped = columns_.shape().n_groups > 0;
  counted_.clear();
  double n = 0;
  for (const Keyed& item : observed_) counted_.push_back(n += counts_[item.index]);
  const auto sorted = [&](Index i) {
    if (grouped) i = std::ranges::upper_bound(counted_, static_cast<double>(i)) - counted_.begin();
    return observed_[i].key;
  };
  const auto size = static_cast<Index>(n);
  const RankMap map = RankMap::of(size, sorted);
  if (plan_.ranks ||
      (plan_.ranks_skewed && ranks_separate_better(map) && rule("ranks of skewed columns"))) {
    feature.ranks = map;
    for (Keyed& item : observed_) item.key = feature.ranks->rank(item.key);
    return;
  }
  const Rounding rounding(sorted(size / 4), sorted(size - 1 - size / 4));
  double last = observed_.front().key;
  for (Keyed& item : observed_) item.key = last = rounding.equal(last, item.key) ? last : item.key;
  if (plan_.hold) std::tie(feature.low, feature.high) = std::pair(observed_.front().key, last);
}

// Merges equal values, over all classes and within each. Counts are full of ties in no pattern, so
// the loop advances its cursors by arithmetic rather than by branches.
void FeatureEstimator::collect_atoms() {
  const Index n = ssize(observed_);
  const std::int32_t* labels = columns_.labels().data();
  const double* weights = columns_.weights().data();
  auto& starts = mixture_.starts;
  auto& values = mixture_.values;
  auto& masses = mixture_.masses;

  // Each class's stretch opens with a spare slot whose value equals no other.
  starts.assign(n_classes_ + 1, 1);
  starts[0] = 0;
  for (const Keyed& item : observed_) ++starts[labels[lines_[item.index]] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  ends_.assign(starts.begin(), starts.end() - 1);
  values.assign(n + n_classes_, HUGE_VAL);
  masses.assign(n + n_classes_, 0);
  distinct_.resize(n);
  distinct_masses_.assign(n, 0);
  sizes_.assign(n_classes_, 0);
  class_counts_.assign(n_classes_, 0);

  Index last = -1;
  n_unrepeated_ = n_observed_ = 0;
  for (Index i = 0; i < n; ++i) {
    const auto [value, index] = observed_[i];
    const Index label = labels[lines_[index]];
    const double weight = weights[lines_[index]];
    const double mass = weight * counts_[index];
    const bool opens = i == 0 || observed_[i - 1].key != value;
    const bool closes = i + 1 == n || observed_[i + 1].key != value;
    last += static_cast<Index>(opens);
    distinct_[last] = value;
    distinct_masses_[last] += mass;
    n_unrepeated_ += static_cast<double>(opens && closes && counts_[index] == 1);
    n_observed_ += counts_[index];
    const Index atom = ends_[label] += static_cast<std::int32_t>(values[ends_[label]] != value);
    values[atom] = value;
    masses[atom] += mass;
    sizes_[label] += mass * weight;
    class_counts_[label] += counts_[index];
  }
  distinct_.resize(last + 1);
  distinct_masses_.resize(last + 1);

  mixture_.totals.assign(n_classes_, 0);
  std::int32_t packed = 0;
  for (Index l = 0; l < n_classes_; ++l) {
    for (Index atom = std::exchange(starts[l], packed) + 1; atom <= ends_[l]; ++atom, ++packed) {
      values[packed] = values[atom];
      mixture_.totals[l] += masses[packed] = masses[atom];
    }
    // The effective number of samples: (sum of weights)^2 / sum of squared weights.
    sizes_[l] = sizes_[l] > 0 ? square(mixture_.totals[l]) / sizes_[l] : 1;
  }
  starts.back() = packed;
  values.resize(packed);
  masses.resize(packed);
}

void FeatureEstimator::smooth(Index column, bool categorical) {
  Vector& bandwidths = mixture_.bandwidths;
  if (categorical || plan_.rank_rule) {
    std::ranges::fill(bandwidths,
                      categorical ? kLevelBandwidth : plan_.rank_rule->bandwidth(mixture_, sizes_));
  } else if (options_.bandwidth == Bandwidth::given) {
    for (Index l = 0; l < n_classes_; ++l) {
      bandwidths[l] = options_.given_bandwidths[l * columns_.shape().n_sources + column];
    }
  } else {
    n_fallbacks_ += choose_bandwidths(options_.bandwidth, plan_.widening, all(), sizes_,
                                      class_counts_, mixture_);
  }
  const double unit = std::ranges::min(bandwidths);
  double peaks = 0;
  double n_observed_classes = 0;
  for (Index l = 0; l < n_classes_; ++l) {
    if (mixture_.totals[l] == 0) continue;
    peaks += kGaussianPeak * (unit / bandwidths[l]) / sizes_[l];
    ++n_observed_classes;
  }
  const double observed = n_observed_ / static_cast<double>(columns_.shape().n_samples);
  mixture_.floor =
      std::max(plan_.shrinkage_for(observed) * peaks / n_observed_classes, kLeastShrinkage);
  mixture_.reach = kernel_reach(options_.kernel, kExactError * mixture_.floor);
}

// Places a grid, unless the feature is better tabulated at its own values.
bool FeatureEstimator::choose_nodes() {
  const Index n_values = ssize(distinct_);
  if (n_values <= kVeryFewValues ||
      (n_values <= kFewValues && n_unrepeated_ <= kUnrepeatedShare * n_observed_)) {
    return false;
  }
  const auto [narrowest, widest] = std::ranges::minmax(mixture_.bandwidths);
  const bool affordable = n_values <= kAffordableValues;
  if (affordable && widest > kBandwidthRatio * narrowest) return false;

  const double shrinkage = plan_.shrinkage;
  const double resolution = std::max(kResolution.at(static_cast<int>(options_.kernel)),
                                     shrinkage < 0.05 ? kUnshrunkResolution : 0);
  spread_nodes(all(), std::max(narrowest, widest / kBandwidthRatio) / resolution,
               widest * kernel_reach(options_.kernel, kGridError * shrinkage), nodes_);
  return !affordable || ssize(nodes_) <= kAffordableNodes;
}

void FeatureEstimator::tabulate(Feature& feature, const Mixture& atoms, double reach) {
  const Index n = ssize(nodes_);
  require_memory(12 * static_cast<double>(n * (n_classes_ + 2)), "One feature's table",
                 kTableRemedy);
  feature.grid = Grid(nodes_);
  stride_ = n + 4;
  nodes_.resize(stride_, nodes_.back());
  densities_.resize(n_classes_ * stride_);
  atoms.densities(Values(nodes_).first(n), reach, densities_.data(), stride_);

  const double floor = mixture_.floor;
  inverse_totals_.assign(stride_, floor * static_cast<double>(n_classes_));
  for (Index l = 0; l < n_classes_; ++l) {
    for (Index i = 0; i < n; ++i) inverse_totals_[i] += densities_[l * stride_ + i];
  }
  for (double& total : inverse_totals_) total = 1 / total;

  feature.table.resize((n + 1) * n_classes_ + kTablePadding);
  for (Index i = 0; i < n; ++i) {
    float* line = &feature.table[i * n_classes_];
    for (Index l = 0; l < n_classes_; ++l) {
      line[l] = static_cast<float>((densities_[l * stride_ + i] + floor) * inverse_totals_[i]);
    }
    if (n_classes_ == 2) complete_pair(line);
  }
}

void FeatureEstimator::locate_lines(const Feature& feature, Cell* cells,
                                    std::vector<float>& exceptions) {
  const Index n = ssize(observed_);
  const Index last_node = ssize(feature.grid.nodes()) - 1;
  const double unit = std::ranges::min(mixture_.bandwidths);
  std::fill_n(cells, lines_.size(), Cell{std::numeric_limits<float>::quiet_NaN(), 0});
  if (feature.kind == Feature::Kind::exact) {
    for (const Keyed& item : observed_) cells[item.index].position = 0;
    return;
  }

  // Each sample's own kernel at the two nodes around it: what the table really holds of it.
  locations_.resize(n);
  own_.resize(2 * n);
  if (feature.interpolates()) {
    for (Index i = 0; i < n; ++i) {
      const auto [value, index] = observed_[i];
      const double inverse = 1 / mixture_.bandwidths[columns_.labels()[lines_[index]]];
      locations_[i] = feature.grid.locate(std::clamp(value, nodes_.front(), nodes_.back()));
      own_[2 * i] = (nodes_[locations_[i].node] - value) * inverse;
      own_[2 * i + 1] = (nodes_[std::min(locations_[i].node + 1, last_node)] - value) * inverse;
    }
  } else {
    for (Index i = 0, node = 0; i < n; ++i) {
      node += static_cast<Index>(nodes_[node] != observed_[i].key);
      locations_[i] = {node, 0};
    }
    own_.assign(2, 0);
  }
  with_kernel(options_.kernel, [own = std::span(own_)](auto shape) LINDEP_INLINE {
    for (double& z : own) z = shape(z);
  });

  const Index own_stride = feature.interpolates() ? 2 : 0;
  for (Index i = 0; i < n; ++i) {
    const auto [value, index] = observed_[i];
    const auto [node, t] = locations_[i];
    const LeftOut out =
        leave_out(mixture_, columns_.labels()[lines_[index]], columns_.weights()[lines_[index]]);
    double change = 0;
    if (out.weight > 0) {
      // Dropping weight c of W turns f into f + (f - own kernel) c / (W - c).
      const double height = unit / mixture_.bandwidths[out.label];
      const auto at = [&, node = node](Index side) {
        return (densities_[out.label * stride_ + node + side] -
                height * own_[i * own_stride + side]) *
               inverse_totals_[node + side];
      };
      const double ratio = out.weight / (mixture_.totals[out.label] - out.weight);
      change = ratio * ((1 - t) * at(0) + (t > 0 ? t * at(1) : 0));
      if (!plan_.leave_one_out) {
        change = std::clamp(change, -0.8, 4.0);  // It only serves to calibrate.
      } else if (change < -0.8 || ratio > 100) {
        const Index number = ssize(exceptions) / n_classes_;
        cells[index] = {static_cast<float>(-1 - number), 0};
        Vector line(n_classes_);
        mixture_.posteriors(value, line.data(), out);
        exceptions.insert(exceptions.end(), line.begin(), line.end());
        continue;
      }
    }
    cells[index] = {static_cast<float>(static_cast<double>(node) + t), static_cast<float>(change)};
  }
}

}  // namespace lindep
