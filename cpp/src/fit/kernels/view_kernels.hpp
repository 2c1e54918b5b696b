// The kernels between a pool's training rows and its centres.
#pragma once

#include "fit/kernels/relevance.hpp"

namespace lindep {

/// One view's products, for the first n samples. Where computing them is most of the work, as for
/// long rows, they are computed once for all the members.
template <class Real>
class ViewProducts {
 public:
  /// `ends` has the most centres that any member takes under each metric, or zeros to keep nothing.
  ViewProducts(const Pool::View& view, const Points& points, const Relevance* relevance,
               const HoldOuts& sets, Index n, std::array<Index, 2> ends, Team& team)
      : centres_(*view.centres), points_(points), stride_(round_up(n, kPanelWidth)) {
    if (relevance != nullptr) held_out_ = relevance->weigh_held_out<Real>(sets, arena_, team);
    const bool is_wide = view.embedding->form() != Embedding::Form::ranks &&
                         8 * points.start(points.size) >= n * points.size;
    if (!is_wide || ends[Pool::kFocused] == 0 || n > centres_.size()) return;
    const Indices all = up_to(n);
    const auto fill = [&](Index n_lines, const auto& write) {
      Real* lines = arena_.take<Real>(n_lines * stride_);
      const auto fill_block = [&](Index begin, Index end, int worker) {
        const Arena::Scope scope(team.arena(worker));
        write(begin, end, lines + begin * stride_, team.arena(worker));
      };
      team.run_blocks(n_lines, block(), static_cast<double>(n * points.start(points.size)),
                      fill_block);
      return lines;
    };
    for (Index metric = 0; metric < ssize(centres_.metrics()); ++metric) {
      const Index m = ends[metric];
      lengths_[metric] = arena_.take<double>(n);
      Real* lines = kept_[metric] = fill(n, [&](Index begin, Index end, Real* out, Arena& arena) {
        const auto queries =
            centres_.weigh<Real>(points, Positions(all).subspan(begin, end - begin), metric, arena);
        std::copy_n(queries.lengths, queries.size, lengths_[metric] + begin);
        const Index first = m == n ? begin : 0;  // A square block is symmetric.
        centres_.products<Real>(queries, {out + first, stride_, first, m}, arena);
      });
      for (Index i = 0; i < n && m == n; ++i) {
        for (Index j = 0; j < i; ++j) lines[i * stride_ + j] = lines[j * stride_ + i];
      }
    }
    if (!held_out_) return;
    kept_held_out_ = fill(held_out_->size, [&](Index begin, Index end, Real* out, Arena& arena) {
      centres_.products<Real>(held_out_->slice(begin, end), {out, stride_, 0, ends[Pool::kFocused]},
                              arena);
    });
  }

  /// The most lines to ask for at once, so that no step lasts long.
  [[nodiscard]] Index block() const {
    return points_.is_sparse()
               ? 192
               : std::clamp<Index>((Index{1} << 24U) / points_.n_dims / 48 * 48, 48, 192);
  }

  [[nodiscard]] bool changes_when_held_out() const { return held_out_.has_value(); }

  /// Adds a member's kernel for some samples, from the centre `first` to `end`. Unless it is
  /// negative, `first_entry` says that they are those entries of the hold-outs, and are to be
  /// weighted as such.
  void add(const Pool::Member& member, double factor, Positions some, Index first_entry,
           Index first, Index end, Real* out, Index stride, Arena& arena) const {
    const Arena::Scope scope(arena);
    const Index count = ssize(some);
    const bool is_held_out = first_entry >= 0 && held_out_;
    Centres::Block<Real> products{nullptr, round_up(end - first, kPanelWidth), first, end};
    products.values = arena.take<Real>(count * products.stride);
    Queries<Real> queries =
        is_held_out ? held_out_->slice(first_entry, first_entry + count) : Queries<Real>{};
    if (kept_[0] == nullptr) {
      if (!is_held_out) queries = centres_.weigh<Real>(points_, some, member.metric, arena);
      centres_.products<Real>(queries, products, arena);
    } else {
      if (!is_held_out)
        queries = {PointsOf<Real>::dense(count, 0, arena), arena.take<double>(count)};
      for (Index i = 0; i < count; ++i) {
        const Real* line = is_held_out ? kept_held_out_ + (first_entry + i) * stride_
                                       : kept_[member.metric] + some[i] * stride_;
        std::copy(line + first, line + end, products.values + i * products.stride);
        if (!is_held_out)
          std::tie(queries.present[i], queries.lengths[i]) =
              std::pair(points_.present[some[i]], lengths_[member.metric][some[i]]);
      }
    }
    centres_.add_kernel(queries, member.metric, products, member.shape, factor, out, stride);
  }

 private:
  const Centres& centres_;
  Points points_;
  Index stride_;
  Arena arena_;
  std::optional<Queries<Real>> held_out_;
  std::array<Real*, 2> kept_{};  // By metric.
  std::array<double*, 2> lengths_{};
  Real* kept_held_out_ = nullptr;
};

}  // namespace lindep
