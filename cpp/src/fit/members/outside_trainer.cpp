#include "fit/members/outside_trainer.hpp"

#include "linalg/dense.hpp"

namespace lindep {
namespace {

// A member that holds other priors than the rows' is wrong on average, and would be flattened as if
// it knew nothing. Logits centred over equal classes hold none, and bound the temperature.
double temperature_despite_priors(ScoredLogits logits) {
  const Index n = logits.n_classes;
  const double plain = logits.temperature();
  if (logits.labels.empty() ||
      std::equal(logits.lines.begin() + n, logits.lines.end(), logits.lines.begin()))
    return plain;
  Vector totals(n);
  for (Index j = 0; j < ssize(logits.labels); ++j) totals[logits.labels[j]] += logits.weights[j];
  const auto n_present = static_cast<double>(n - std::ranges::count(totals, 0.0));
  Vector mean(n);
  for (Index j = 0; j < ssize(logits.labels); ++j) {
    logits.weights[j] /= totals[logits.labels[j]];
    add_scaled(logits.weights[j] / n_present, &logits.lines[j * n], mean.data(), n);
  }
  for (Index e = 0; e < ssize(logits.lines); e += n)
    add_scaled(-1, mean.data(), &logits.lines[e], n);
  return std::min(plain, 2 * logits.temperature());
}

}  // namespace

MemberTrainer::Memory OutsideTrainer::memory() const {
  const auto one = static_cast<double>(data_.x.rows * data_.samples.n_classes * sizeof(double));
  const bool have_arrived = data_.outside.columns > 0;
  return {have_arrived ? 0 : one * static_cast<double>(data_.outside_members.size()), one};
}

std::shared_ptr<const Members> OutsideTrainer::train(const HeldOut& held_out, Team& team) {
  const Index n_members = ssize(data_.outside_members);
  for (const OutsideMember& member : data_.outside_members)
    set_->views.push_back(static_cast<std::int32_t>(member.view));
  set_->temperatures.resize(n_members);
  set_->priors = data_.samples.class_shares();
  set_->check({data_.x, data_.outside}, {});
  for (Index i = 0; i < data_.x.rows; ++i)
    read_row(data_.outside, i, 0, std::span(held_out.line(i, 0), data_.outside.columns));
  team.run(n_members, static_cast<double>(50 * data_.x.rows * data_.outside.columns),
           [&](Index k, int) {
             set_->temperatures[k] = temperature_despite_priors({held_out, k, data_.samples});
             for (Index i = 0; i < data_.x.rows; ++i)
               to_probabilities(set_->priors, set_->temperatures[k], held_out.line(i, k));
           });
  return set_;
}

InputShares OutsideTrainer::input_shares(Values /*factors*/, Values leads, Team& /*team*/) const {
  InputShares shares;
  for (Index k = 0; k < ssize(leads); ++k) {
    const auto& [view, own] = data_.outside_members[k];
    const Indices columns = data_.layout.named_views.at(view).columns.columns();
    const double total = std::reduce(own.begin(), own.end());
    for (Index c = 0; c < ssize(columns); ++c) {
      const bool is_known = own.size() == columns.size() && total > 0 && std::isfinite(total);
      shares.emplace_back(columns[c],
                          leads[k] * (is_known ? std::max(own[c], 0.0) / total
                                               : 1 / static_cast<double>(columns.size())));
    }
  }
  return shares;
}

}  // namespace lindep
