#include "lp/problem/saddle.hpp"

#include <numeric>

#include "linalg/dense.hpp"

namespace lindep {
namespace {

Box restrict_box(const Box& whole, const Vector& value, const Indices& kept) {
  Box box{gather(whole.lower, kept), gather(whole.upper, kept), {0}, {}};
  for (Index g = 0; g < whole.n_groups(); ++g) {
    box.starts.push_back(std::ranges::lower_bound(kept, whole.starts[g + 1]) - kept.begin());
    const auto values = whole.part(value, g);
    double total = whole.totals[g] - std::reduce(values.begin(), values.end());
    for (const Index i : box.part(kept, g)) total += value[i];
    box.totals.push_back(box.size(g) > 0 ? total : 0);
  }
  return box;
}

}  // namespace

bool extend(Selection& selection, const Selection& more) {
  bool grew = false;
  for (const Side side : kSides) {
    Indices both;
    std::ranges::set_union(selection[side], more[side], std::back_inserter(both));
    grew = grew || both.size() > selection[side].size();
    selection[side] = std::move(both);
  }
  return grew;
}

Selection positions_in(const Selection& all, Selection part) {
  for (const Side side : kSides) {
    std::int32_t position = 0;
    for (std::int32_t& variable : part[side]) {
      while (all[side][position] < variable) ++position;
      variable = position;
    }
  }
  return part;
}

Index Saddle::class_of(Index slot) const {
  return std::ranges::upper_bound(slot_starts, slot) - slot_starts.begin() - 1;
}

Index Saddle::bytes() const {
  Index total = 0;
  for (const auto& block : blocks) total += block->bytes();
  return total;
}

std::vector<std::vector<Incidence>> Saddle::incidences() const {
  std::vector<std::vector<Incidence>> by_class(n_classes());
  for (std::int32_t r = 0; r < ssize(own); ++r) {
    for (const auto& [slot, sign] : {std::pair(own[r], 1.0), std::pair(rival[r], -1.0)}) {
      const Index l = class_of(slot);
      by_class[l].push_back({r, static_cast<std::int32_t>(slot - slot_starts[l]), sign});
    }
  }
  return by_class;
}

void Saddle::for_each_class(double operations, Team& team, const Team::Task& task) const {
  Indices order = up_to(n_classes());
  if (team.size() > 1)
    std::ranges::sort(order, std::greater(), [&](Index l) { return blocks[l]->bytes(); });
  team.run(n_classes(), operations, [&](Index i, int worker) { task(order[i], worker); });
}

Vector Saddle::slot_coefficients(const Vector& duals) const {
  Vector by_slot(slot_starts.back());
  for (Index r = 0; r < ssize(duals); ++r) {
    by_slot[own[r]] += duals[r];
    by_slot[rival[r]] -= duals[r];
  }
  return by_slot;
}

Index Saddle::update_gradient(Side side, const Vector& change, Vector& gradient, Team& team) const {
  const std::vector<Index>& weight_starts = box[kWeights].starts;
  const Index all_bytes = bytes();
  if (side == kDuals) {
    const Vector by_slot = slot_coefficients(change);
    std::atomic<Index> read = 0;
    for_each_class(static_cast<double>(all_bytes) / 2, team, [&](Index l, int) {
      read += blocks[l]->add_transposed(by_slot.data() + slot_starts[l],
                                        gradient.data() + weight_starts[l]);
    });
    return read;
  }
  const Buffer<double> scores(slot_starts.back());
  for_each_class(static_cast<double>(all_bytes) / 2, team, [&](Index l, int) {
    blocks[l]->multiply(change.data() + weight_starts[l], scores.data() + slot_starts[l]);
  });
  for (Index r = 0; r < ssize(gradient); ++r) gradient[r] -= scores[own[r]] - scores[rival[r]];
  return all_bytes;
}

Index Saddle::move(Side side, const Vector& value, Point& point, Team& team) const {
  Vector change(value);
  add_scaled(-1, point.value[side].data(), change.data(), ssize(change));
  point.value[side] = value;
  return update_gradient(side, change, point.gradient[other(side)], team);
}

Restriction::Restriction(const Saddle& whole, const Point& at, const Selection& selection)
    : samples(whole.n_classes()), sources(whole.n_classes()) {
  for (const Side side : kSides) {
    saddle.box[side] = restrict_box(whole.box[side], at.value[side], selection[side]);
    point.value[side] = gather(at.value[side], selection[side]);
    point.gradient[side] = gather(at.gradient[side], selection[side]);
  }
  saddle.own = gather(whole.own, selection[kDuals]);
  saddle.rival = gather(whole.rival, selection[kDuals]);

  Indices renumbered(whole.slot_starts.back());
  for (const Index slot : saddle.own) renumbered[slot] = 1;
  for (const Index slot : saddle.rival) renumbered[slot] = 1;
  saddle.slot_starts = {0};
  for (Index l = 0; l < whole.n_classes(); ++l) {
    for (std::int32_t j = 0; j < whole.n_slots(l); ++j) {
      std::int32_t& number = renumbered[whole.slot_starts[l] + j];
      if (number == 0) continue;
      number = static_cast<std::int32_t>(saddle.slot_starts[l] + ssize(samples[l]));
      samples[l].push_back(j);
    }
    saddle.slot_starts.push_back(saddle.slot_starts[l] + ssize(samples[l]));
    const auto kept = saddle.box[kWeights].part(selection[kWeights], l);
    sources[l].assign(kept.begin(), kept.end());
    for (auto& k : sources[l]) k -= static_cast<std::int32_t>(whole.box[kWeights].starts[l]);
  }
  saddle.own = gather(renumbered, saddle.own);
  saddle.rival = gather(renumbered, saddle.rival);
}

DualityGap::DualityGap(const Saddle& saddle, const Point& point, Team& team) {
  for (const Side side : kSides) {
    best[side] = best_response(saddle.box[side], point.gradient[side], team);
    total += best[side].value - dot(point.gradient[side], point.value[side]);
  }
}

}  // namespace lindep
