#include "fit/members/members.hpp"

#include "fit/defaults.hpp"
#include "fit/fusion/importance.hpp"
#include "fit/kernels/kernel_trainer.hpp"
#include "fit/levels/level_trainer.hpp"
#include "fit/members/outside_trainer.hpp"
#include "fit/outputs/output_scores.hpp"
#include "fit/votes/stacking.hpp"
#include "fit/votes/vote_trainer.hpp"
#include "linalg/dense.hpp"
#include "model/predictor.hpp"

namespace lindep {

namespace {

// NOLINTBEGIN(misc-no-recursion): the pilot has too few rows to run a pilot of its own.

// Whether, on a few hundred rows, all the members have a clearly lower loss than the votes alone.
bool kernels_add_to_votes(Part pilot, Team& team) {
  pilot.data.samples = pilot.data.samples.thinned(defaults::kPilotRows);
  pilot.data.outside_members.clear();
  pilot.data.splits.clear();
  Team quiet(team.part(HUGE_VAL));
  pilot.take_profile(quiet);
  MemberTraining members(pilot, quiet);
  const Vector probabilities = members.train(quiet);

  const Samples& samples = pilot.data.samples;
  const Index row_size = members.size() * samples.n_classes;
  const Stacking stacking(samples, samples.weights, Fuser(samples, {}).log_priors());
  Vector lines;
  for (const Index j : stacking.rows()) {
    for (const double p : Values(probabilities).subspan(samples.rows[j] * row_size, row_size))
      lines.push_back(std::isnan(p) ? 0 : std::log(p + 1e-6));
  }
  const std::vector<Vector> all = stacking.split(lines);
  const std::span votes = std::span(all).last(members.plan().voting.size());
  const double alone = votes.empty() ? HUGE_VAL : stacking.fit(votes, {}, quiet).loss;
  const double both = stacking.fit(all, {}, quiet).loss;
  return both < (1 - defaults::kGainWorthItsCost) * alone;
}

}  // namespace

MemberTraining::MemberTraining(const Part& part, Team& team) : data_(part.data) {
  const Indices& pooled = part.settings.as<MemberSettings>()->pooled_views;
  MatrixView x = data_.x;
  if (!pooled.empty() && x.columns > 0) {
    validate(x);
    x = by_rows(x, arena_);
    plan_ = MemberPlan(part, ViewProfiles(x, part, pooled, team));
  }
  const Index n = data_.samples.size();
  if (count_centres(n, 0) < n && plan_.has_only_votes() && rule("pilot of votes") &&
      !kernels_add_to_votes(part, team)) {
    plan_.readings.clear();
    plan_.notes.push_back(
        {Note::kWholeFit, "It has no kernels, since in a trial they added little to the votes."});
  }
  // A new kind of member is registered here.
  trainers_.push_back(std::make_unique<OutsideTrainer>(data_));
  trainers_.push_back(std::make_unique<KernelTrainer>(x, part, plan_, team));
  trainers_.push_back(std::make_unique<LevelTrainer>(x, part, plan_));
  trainers_.push_back(std::make_unique<VoteTrainer>(x, part, plan_));

  std::erase_if(trainers_, [](const auto& trainer) { return trainer->size() == 0; });
  require(!trainers_.empty(), "there are no members");
  for (const auto& trainer : trainers_) size_ += trainer->size();
}

// NOLINTEND(misc-no-recursion)

// The kinds are trained one after another, and what they keep stays while they are fused.
void MemberTraining::require_room(double fusing_bytes) const {
  double kept =
      sizeof(double) * static_cast<double>(data_.x.rows * size_ * data_.samples.n_classes);
  double peak = fusing_bytes;
  for (const auto& trainer : trainers_) {
    kept += trainer->memory().kept;
    peak = std::max(peak, trainer->memory().working);
  }
  require_memory(kept + peak,
                 message("A fit of ", data_.samples.size(), " rows, ", size_, " members and ",
                         data_.samples.n_classes, " classes"),
                 "Use fewer rows or views, set max_features, or use LFDM.");
}

Vector MemberTraining::train(Team& team) {
  const Index n = data_.samples.n_classes;
  Vector probabilities(data_.x.rows * size_ * n, NAN);
  HeldOut held_out{probabilities.data(), size_ * n, n};
  for (const auto& trainer : trainers_) {
    sets_.push_back(trainer->train(held_out, team));
    held_out.first += trainer->size() * n;
  }
  return probabilities;
}

std::vector<Members::Description> MemberTraining::describe() const {
  std::vector<Members::Description> all;
  for (const auto& set : sets_) std::ranges::copy(set->describe(), std::back_inserter(all));
  return all;
}

void MemberTraining::hold_out_selection(const ColumnSelection& selection, Vector& probabilities,
                                        Team& team) {
  if (selection.folds().empty()) return;
  const Index n = data_.samples.n_classes;
  const Index n_outside = ssize(data_.outside_members);
  const HeldOut held_out{probabilities.data(), size_ * n, n};
  const std::vector<Members::Description> members = describe();
  for (Index f = 0; f < ssize(selection.folds()); ++f) {
    team.announce("folds", static_cast<double>(f) / static_cast<double>(selection.folds().size()));
    Part part = selection.of_fold(f);
    part.data.samples = data_.samples.in_rows(selection.folds()[f].train);
    part.data.outside_members.clear();
    part.data.splits.clear();
    Samples test = data_.samples.in_rows(selection.folds()[f].test);
    const Vector totals = part.data.samples.class_totals();
    std::erase_if(test.rows, [&](Index row) {
      return totals[data_.samples.labels[index_of(row, data_.samples.rows)]] == 0;
    });
    if (test.rows.empty()) continue;

    Team own(
        team.part(team.seconds_left() / static_cast<double>(ssize(selection.folds()) - f + 1)));
    part.take_profile(own);
    MemberTraining again(part, own);
    again.train(own);
    folds_cut_short_ = folds_cut_short_ || again.was_cut_short();
    Arena arena;
    Vector scored(ssize(test.rows) * again.size() * n);
    Predictor(members_alone(again.sets(), part.data.layout))
        .source_probabilities({take_rows(part.data.x, test.rows, arena)}, scored.data(), own);
    const std::vector<Members::Description> theirs = again.describe();
    for (Index k = n_outside; k < size_; ++k) {
      const Index twin = std::ranges::find_if(
                             theirs, [&](const auto& other) { return other.is_like(members[k]); }) -
                         theirs.begin();
      for (Index i = 0; i < ssize(test.rows); ++i) {
        for (Index l = 0; l < n; ++l)
          held_out.line(test.rows[i], k)[l] =
              twin < again.size() ? scored[(i * again.size() + twin) * n + l] : NAN;
      }
    }
  }

  const Vector priors = data_.samples.class_shares();
  for (Index k = 0; const auto& trainer : trainers_) {
    for (Index own = 0; own < trainer->size(); ++own, ++k) {
      if (k < n_outside) continue;
      const auto for_each_line = [&](const auto& change) {
        for (Index i = 0; i < data_.x.rows; ++i) change(std::span(held_out.line(i, k), n));
      };
      for_each_line([](std::span<double> line) {
        std::ranges::for_each(line, [](double& p) { p = std::log(p + 1e-300); });
      });
      const double factor = ScoredLogits(held_out, k, data_.samples).temperature();
      for_each_line([&](std::span<double> line) { to_probabilities(priors, factor, line.data()); });
      trainer->scale_temperature(own, factor);
    }
  }
}

Values MemberTraining::distances() const {
  for (const auto& trainer : trainers_) {
    if (!trainer->distances().empty()) return trainer->distances();
  }
  return {};
}

bool MemberTraining::was_cut_short() const {
  return folds_cut_short_ || std::ranges::any_of(trainers_, &MemberTrainer::was_cut_short);
}

Importances MemberTraining::importances(const Fusion& combiner, const MatrixView& x,
                                        const Samples& samples, Team& team) const {
  const Index n = samples.n_classes;
  Vector by_class(combiner.weights.size());
  for (Index e = 0; e < ssize(by_class); ++e) by_class[e] = combiner.factor(e / size_, e % size_);
  const OutputScores scores(*combiner.sources_as<Outputs>(), x, samples.rows);
  const Vector leads =
      lindep::importances(class_contrasts(scores, samples, samples.weights, team), by_class, n);

  InputShares all;
  for (Index first = 0; const auto& trainer : trainers_) {
    const Values own = Values(leads).subspan(first, trainer->size());
    const InputShares shares =
        trainer->input_shares(combiner.factors(first, trainer->size(), n), own, team);
    double total = 0;
    for (const auto& [input, share] : shares) total += share;
    const double part = trainers_.size() == 1 ? 1 : std::reduce(own.begin(), own.end());
    for (const auto& [input, share] : shares) {
      if (part * share > 0) all.emplace_back(input, part / total * share);
    }
    first += trainer->size();
  }
  std::ranges::stable_sort(all, {}, [](auto each) { return each.first; });
  Importances merged{data_.layout.n_inputs};
  for (const auto& [input, share] : all) {
    if (merged.columns.empty() || merged.columns.back() != input) {
      merged.columns.push_back(input);
      merged.shares.push_back(0);
    }
    merged.shares.back() = std::min(merged.shares.back() + share, 1.0);
  }
  return merged;
}

}  // namespace lindep
