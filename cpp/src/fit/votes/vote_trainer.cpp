#include "fit/votes/vote_trainer.hpp"

#include "fit/votes/summed_votes.hpp"

namespace lindep {

namespace {

// The (rows of X, classes) mean logits that each split's votes give its test rows, or else NaN.
Vector logits_on_splits(const MatrixView& x, const Part& part, const Indices& columns, Team& team) {
  const Index n = part.data.samples.n_classes;
  Vector logits(x.rows * n), counts(x.rows), line(n);
  for (const Split& split : part.folds(part.data.splits)) {
    const Samples train = part.data.samples.in_rows(split.train);
    const VoteMembers::Member member =
        SummedVotes(part, train, {&columns, 1}, {}, false, team).member();
    for (const Index row : split.test) {
      member.write_logits(x, row, line.data(), team.arena(0));
      add_scaled(1, line.data(), &logits[row * n], n);
      ++counts[row];
    }
  }
  for (Index e = 0; e < ssize(logits); ++e)
    logits[e] *= counts[e / n] > 0 ? 1 / counts[e / n] : NAN;
  return logits;
}

}  // namespace

MemberTrainer::Memory VoteTrainer::memory() const {
  Memory memory;
  for (const auto& [view, columns] : voting_) {
    double n_cells = 0;
    for (const Index k : columns) n_cells += part_.profile.columns[k].n_filled;
    memory.kept += 10 * n_cells + 12 * static_cast<double>(x_.columns);
    memory.working = std::max(memory.working, FilledCells::bytes(n_cells, x_.columns));
  }
  return memory;
}

std::shared_ptr<const Members> VoteTrainer::train(const HeldOut& held_out, Team& team) {
  set_->priors = part_.data.samples.class_shares();
  for (Index k = 0; k < size(); ++k) {
    team.announce("posteriors", static_cast<double>(k) / static_cast<double>(size()));
    train_member(k, held_out, team);
  }
  return set_;
}

void VoteTrainer::train_member(Index k, const HeldOut& held_out, Team& team) {
  const Samples& samples = part_.data.samples;
  const Index n = samples.n_classes;
  const Indices& columns = voting_[k].columns;
  const SummedVotes summed(part_, samples, {&columns, 1}, {}, false, team);
  VoteMembers::Member& member = set_->members.emplace_back(summed.member());
  member.view = voting_[k].view;
  const Vector ones(summed.votes->classes().size(), 1);
  leads_.push_back(gather(summed.votes->leads(ones, summed.leaving.costs), columns));

  Indices present = up_to(samples.size());
  std::erase_if(present, [&](Index j) { return member.is_absent(x_, samples.rows[j]); });
  const Vector totals = samples.take(present).class_totals();
  for (Index l = 0; l < n; ++l) member.intercepts[l] += totals[l] > 0 ? 0 : NAN;
  std::erase_if(present, [&](Index j) { return summed.leaving.costs[j] == 0; });

  const bool has_splits = !part_.data.splits.empty();
  Vector logits(has_splits ? 0 : present.size() * n);
  if (has_splits) {
    logits = logits_on_splits(x_, part_, columns, team);
  } else {
    summed.votes->sum_all(present, ones, logits.data(), team);
  }
  for (Index i = 0; i < ssize(present); ++i) {
    const Index row = samples.rows[present[i]];
    double* line = held_out.line(row, k);
    for (Index l = 0; l < n; ++l)
      line[l] = !has_splits     ? logits[i * n + l] + member.intercepts[l]
                : totals[l] > 0 ? logits[row * n + l]
                                : NAN;
    to_probabilities(set_->priors, 1, line);
  }
}

InputShares VoteTrainer::input_shares(Values /*factors*/, Values leads, Team& /*team*/) const {
  InputShares shares;
  for (Index k = 0; k < size(); ++k) {
    double total = 0;
    for (const double lead : leads_[k]) total += std::max(lead, 0.0);
    for (Index c = 0; const double lead : leads_[k]) {
      const Index column = voting_[k].columns[c++];
      if (lead > 0) shares.emplace_back(part_.data.layout.columns[column], leads[k] * lead / total);
    }
  }
  return shares;
}

}  // namespace lindep
