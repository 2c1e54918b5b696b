#include "fit/densities/rank_tabulator.hpp"

#include "model/densities/feature.hpp"

namespace lindep {
namespace {

constexpr Index kBinsPerClass = kRankNodes + 1;

// By a position's low byte, what a sample of weight 1 adds to its Bin.
alignas(32) constexpr auto kPowers = [] {
  std::array<std::array<double, 4>, 256> powers{};
  for (int i = 0; i < 256; ++i) powers[i] = {1, kFractions[i], square(kFractions[i]), 0};
  return powers;
}();

}  // namespace

RankTabulator::RankTabulator(const Columns& columns, const DensityPlan& plan)
    : columns_(columns),
      n_classes_(columns.shape().n_classes),
      plan_(plan),
      rule_(plan.rank_rule.value()),
      all_squares_(n_classes_),
      totals_(n_classes_),
      masses_(kRankNodes * line_width(n_classes_)),
      densities_(masses_.size()),
      bins_(n_classes_ * kBinsPerClass) {
  for (Index j = 0; j < columns.shape().n_samples; ++j)
    all_squares_[columns.labels()[j]] += square(columns.weights()[j]);
}

// Sets the classes' totals and squares, and their masses at the nodes as shares of the totals.
void RankTabulator::bin(const Position* positions) {
  const Index n = columns_.shape().n_samples;
  const Index width = line_width(n_classes_);
  const std::int32_t* labels = columns_.labels().data();
  const double* weights = columns_.weights().data();
  std::ranges::fill(bins_, Bin{});
  vectorized([=, bins = bins_.data()]() LINDEP_INLINE {
    for (Index j = 0; j < n; ++j) {
      Bin& bin = bins[labels[j] * kBinsPerClass + node_at(positions[j])];
      quad(&bin.mass) += weights[j] * quad(kPowers[positions[j] & 255].data());
    }
  });
  bool complete = true;
  for (Index l = 0; l < n_classes_; ++l) {
    const Bin* bins = &bins_[l * kBinsPerClass];
    complete = complete && bins[node_at(kMissing)].mass == 0;
    totals_[l] = 0;
    for (Index i = 0; i < kRankNodes; ++i) totals_[l] += bins[i].mass;
    const double scale = totals_[l] > 0 ? 1 / totals_[l] : 0;
    for (Index i = 0; i < kRankNodes; ++i) {
      const double from_below = i > 0 ? bins[i - 1].moment : 0;
      masses_[i * width + l] = scale * (bins[i].mass - bins[i].moment + from_below);
    }
  }
  squares_ = all_squares_;
  shrinkage_ = plan_.shrinkage;
  if (complete) return;
  shrinkage_ =
      plan_.shrinkage_for(1 - static_cast<double>(std::count(positions, positions + n, kMissing)) /
                                  static_cast<double>(n));
  std::ranges::fill(squares_, 0);
  for (Index j = 0; j < n; ++j)
    squares_[labels[j]] += positions[j] == kMissing ? 0 : square(weights[j]);
}

double RankTabulator::choose_bandwidth() const {
  constexpr double kStep = 1.0 / (kRankNodes - 1);
  double scatter = 0;
  double degrees_of_freedom = 0;
  for (Index l = 0; l < n_classes_; ++l) {
    if (squares_[l] == 0) continue;
    double sum = 0;
    double squares = 0;
    for (Index i = 0; i < kRankNodes; ++i) {
      const Bin& bin = bins_[l * kBinsPerClass + i];
      const auto node = static_cast<double>(i);
      sum += node * bin.mass + bin.moment;
      squares += node * (node * bin.mass + 2 * bin.moment) + bin.squares;
    }
    scatter += square(kStep) * (squares * totals_[l] - square(sum)) / squares_[l];
    degrees_of_freedom += square(totals_[l]) / squares_[l] - 1;
  }
  return rule_.bandwidth(scatter, degrees_of_freedom);
}

void RankTabulator::set_kernel(double bandwidth) {
  // At the fraction t, binning and interpolating each add t (1 - t) squared steps to the kernel's
  // variance. Tied values share their t, so its mean is taken over the samples.
  double blur = 0;
  for (const Bin& bin : bins_) blur += bin.moment - bin.squares;
  blur /= std::reduce(totals_.begin(), totals_.end());
  const double steps = bandwidth * (kRankNodes - 1);
  const double variance = square(steps) - 2 * blur;
  // From one node to the next, q^(i^2) gains the factor q^(2 i + 1).
  const double q = std::exp(-0.5 / variance);
  double value = steps / std::sqrt(variance);
  double factor = q;
  for (Index i = 0; i < kRankNodes; ++i, value *= factor, factor *= q * q)
    kernel_[kRankNodes - 1 - i] = kernel_[kRankNodes - 1 + i] = value;
  own_kernel_ = std::lerp(kernel_[kRankNodes - 1], kernel_[kRankNodes], 2 * blur);
}

double RankTabulator::fit(const Position* positions, float* table, float* centre, float* ratios,
                          float* peaks) {
  bin(positions);
  double n_observed = 0;
  double floor = 0;  // Like the densities, in units of the kernel's peak.
  for (Index l = 0; l < n_classes_; ++l) {
    ratios[l] = 0;
    if (totals_[l] == 0) continue;
    ++n_observed;
    const double share = std::min(squares_[l] / totals_[l] / totals_[l], 1.0);  // Of one sample.
    floor += shrinkage_ * share;
    if (share < 1 - 1e-3) ratios[l] = static_cast<float>(share / (1 - share));
  }
  if (n_observed < 2) return 0;
  floor /= n_observed;
  const double bandwidth = choose_bandwidth();
  set_kernel(bandwidth);

  vectorized([=, this]() LINDEP_INLINE {
    const Index n_classes = n_classes_;
    const Index width = line_width(n_classes);
    const double* masses = masses_.data();
    const double* totals = totals_.data();
    double* densities = densities_.data();
    for (Index l = 0; l < width; l += 4) {
      for (Index i = 0; i < kRankNodes; ++i) {
        const double* kernel = &kernel_[kRankNodes - 1 - i];
        Quad sum{};
        for (Index from = 0; from < kRankNodes; ++from)
          sum += kernel[from] * quad(masses + from * width + l);
        quad(densities + i * width + l) = sum;
      }
    }
    const auto across = [=](const double* line) LINDEP_INLINE {  // The mean of observed classes.
      Quad sum{};
      for (Index l = 0; l < width; l += 4) sum += quad(line + l);
      return (sum[0] + sum[1] + sum[2] + sum[3]) / n_observed;
    };
    std::array<double, kRankNodes> shares;
    for (Index i = 0; i < kRankNodes; ++i) {
      const double* density = densities + i * width;
      const double mean = across(density);
      const double inverse = 1 / (static_cast<double>(n_classes) * (mean + floor));
      float* line = table + i * n_classes;
      for (Index l = 0; l < n_classes; ++l)
        line[l] = static_cast<float>(((totals[l] > 0 ? density[l] : mean) + floor) * inverse);
      if (n_classes == 2) complete_pair(line);
      peaks[i] = static_cast<float>((floor + own_kernel_) * inverse);
      shares[i] = across(masses + i * width);
    }
    for (Index l = 0; l < n_classes; ++l) {
      double sum = 0;
      for (Index i = 0; i < kRankNodes; ++i) sum += shares[i] * table[i * n_classes + l];
      centre[l] = static_cast<float>(sum - 1 / static_cast<double>(n_classes));
    }
    if (n_classes == 2) centre[1] = -centre[0];
  });
  return bandwidth;
}

}  // namespace lindep
