#include "fit/levels/level_trainer.hpp"

#include <cmath>

#include "fit/defaults.hpp"

namespace lindep {

LevelTrainer::LevelTrainer(const MatrixView& x, const Part& part, const MemberPlan& plan)
    : part_(part), data_(part.data) {
  set_->priors = data_.samples.class_shares();
  for (const auto& [column, view] : plan.counted_columns) {
    const Index input = data_.layout.columns[column];
    const auto& names = data_.layout.names.inputs;
    set_->members.push_back(
        {column, view, "levels of " + (names.empty() ? message("column ", input) : names[input])});
    codes_.push_back(read_codes(x, data_.samples.rows, column));
  }
}

MemberTrainer::Memory LevelTrainer::memory() const {
  double n_levels = 0;
  for (const Indices& codes : codes_) n_levels += std::ranges::max(codes) + 1;
  const auto line = static_cast<double>(data_.samples.n_classes * sizeof(double));
  return {n_levels * line / 2, (n_levels + static_cast<double>(data_.x.rows)) * line};
}

std::shared_ptr<const Members> LevelTrainer::train(const HeldOut& held_out, Team& team) {
  const HoldOuts sets = hold_out(part_, data_.samples);
  team.run(size(), static_cast<double>(200 * size() * data_.x.rows),
           [&](Index k, int) { train_member(k, sets, held_out); });
  return set_;
}

void LevelTrainer::train_member(Index k, const HoldOuts& sets, const HeldOut& held_out) {
  const Samples& samples = data_.samples;
  const Indices& codes = codes_[k];
  const Vector& priors = set_->priors;
  const Index n = samples.n_classes;
  const double per_weight = static_cast<double>(samples.size()) /
                            std::reduce(samples.weights.begin(), samples.weights.end());
  Vector counts((std::ranges::max(codes) + 1) * n);
  const auto count = [&](Positions some, double sign) {
    for (const Index j : some) {
      if (codes[j] >= 0)
        counts[codes[j] * n + samples.labels[j]] += sign * per_weight * samples.weights[j];
    }
  };
  count(up_to(samples.size()), 1);
  const Vector whole = counts;

  // The held-out lines first hold the counts of the rows outside their set.
  Indices scored;
  for (Index s = 0; s < sets.n_sets(); ++s) {
    count(sets.set(s), -1);
    for (Index e = sets.starts[s]; e < sets.starts[s + 1]; ++e) {
      const std::int32_t j = sets.samples[e];
      if (!sets.is_scored[e] || codes[j] < 0) continue;
      if (std::isnan(*held_out.line(samples.rows[j], k))) scored.push_back(j);
      std::copy_n(&counts[codes[j] * n], n, held_out.line(samples.rows[j], k));
    }
    count(sets.set(s), 1);
  }

  const auto share = [&](const double* line, Index l, double pull) {
    return (std::max(line[l], 0.0) + pull * priors[l]) / (std::reduce(line, line + n) + pull);
  };
  const auto loss = [&](double pull) {
    double sum = 0;
    for (const Index j : scored)
      sum -= per_weight * samples.weights[j] *
             std::log(share(held_out.line(samples.rows[j], k), samples.labels[j], pull));
    return sum;
  };
  const double pull = *std::ranges::min_element(defaults::kLevelPulls, {}, loss);
  const double by_chance = defaults::kGainByChance + std::log(static_cast<double>(size()));
  const bool is_useful = loss(1e30) - loss(pull) > by_chance;
  Vector line(n);
  for (const Index j : scored) {
    double* own = held_out.line(samples.rows[j], k);
    for (Index l = 0; l < n; ++l) line[l] = is_useful ? share(own, l, pull) : priors[l];
    std::ranges::copy(line, own);
  }
  for (Index e = 0; e < ssize(whole) && is_useful; ++e)
    set_->members[k].logits.push_back(
        static_cast<float>(std::log(share(&whole[e - e % n], e % n, pull) + 1e-30)));
}

InputShares LevelTrainer::input_shares(Values /*factors*/, Values leads, Team& /*team*/) const {
  InputShares shares(size());
  for (Index k = 0; k < size(); ++k)
    shares[k] = {data_.layout.columns[set_->members[k].column], leads[k]};
  return shares;
}

}  // namespace lindep
