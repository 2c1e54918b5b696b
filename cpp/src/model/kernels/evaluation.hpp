// A pool's kernels at a block of rows, view by view.
#pragma once

#include "model/kernels/pool.hpp"

namespace lindep {

template <class Real>
class Evaluation {
 public:
  /// One member's part in one view.
  struct Step {
    Index member, view;
    double factor;
    const Points& points;
    Callback<Real*> add_kernel;  ///< To lines of the evaluation's stride.
  };

  Evaluation(const Pool& pool, const MatrixView& x, Arena& arena)
      : pool_(pool),
        x_(x),
        arena_(arena),
        rows_(arena.take<std::int32_t>(x.rows)),
        joint_(arena.zeros<double>(x.rows)) {
    std::iota(rows_, rows_ + x.rows, 0);
    for (const Pool::Member& member : pool.members)
      stride_ = std::max(stride_, round_up(member.n_centres(), kPanelWidth));
  }

  [[nodiscard]] Index stride() const { return stride_; }
  [[nodiscard]] Real* new_lines() { return arena_.zeros<Real>(x_.rows * stride_); }

  /// After the steps, what multiplies a row's joint scores: one over the root of its views' weight.
  [[nodiscard]] double joint_factor(Index row) const {
    return joint_[row] > 0 ? 1 / std::sqrt(joint_[row]) : NAN;
  }

  /// What `visit` takes from the arena is given back after each view.
  void for_each_step(Callback<const Step&> visit) {
    const Positions rows(rows_, x_.rows);
    for (Index v = 0; v < ssize(pool_.views); ++v) {
      const Pool::View& view = pool_.views[v];
      const auto factor = [&](const Pool::Member& member) {
        return member.view == Pool::kJoint ? view.joint_weight : member.view == v ? 1 : 0;
      };
      std::array<Index, 2> ends{};  // By metric.
      for (const Pool::Member& member : pool_.members) {
        if (factor(member) > 0)
          ends[member.metric] = std::max(ends[member.metric], member.n_centres());
      }
      const Arena::Scope scope(arena_);
      const Points points = view.embedding->embed(x_, view.columns, rows, arena_);
      for (Index i = 0; i < x_.rows; ++i) joint_[i] += view.joint_weight * points.present[i];

      const Index n_metrics = ssize(view.centres->metrics());
      std::array<Queries<Real>, 2> queries;
      for (Index metric = 0; metric < n_metrics; ++metric)
        queries[metric] = view.centres->weigh<Real>(points, rows, metric, arena_);
      Real* products = arena_.take<Real>(n_metrics * x_.rows * stride_);
      write_products(*view.centres, std::span(queries).first(n_metrics), products, ends);
      for (Index k = 0; k < ssize(pool_.members); ++k) {
        const Pool::Member& member = pool_.members[k];
        if (factor(member) == 0) continue;
        const Centres::Block<Real> own{products + member.metric * x_.rows * stride_, stride_, 0,
                                       member.n_centres()};
        visit({k, v, factor(member), points, [&](Real* lines) {
                 view.centres->add_kernel(queries[member.metric], member.metric, own, member.shape,
                                          factor(member), lines, stride_);
               }});
      }
    }
  }

  /// Writes the (rows, classes) scores for some lines of a member's kernel, `row_size` apart.
  void write_scores(Index member, const Real* lines, double* out, Index row_size) {
    std::get<std::vector<FixedLines<Real>>>(pool_.prepared)[member].multiply(
        lines, x_.rows, stride_, out, row_size);
  }

 private:
  // A few rows are bound by reading the centres, so both metrics then share one pass over them.
  void write_products(const Centres& centres, std::span<const Queries<Real>> queries,
                      Real* products, std::array<Index, 2> ends) {
    if (queries.size() == 2 && x_.rows < 4 && !queries[0].is_sparse()) {
      const auto both = PointsOf<Real>::dense(2 * x_.rows, centres.n_dims(), arena_);
      for (Index metric = 0; metric < 2; ++metric)
        std::copy_n(queries[metric].values, x_.rows * both.n_dims,
                    both.values + metric * x_.rows * both.n_dims);
      return centres.products(both, {products, stride_, 0, std::ranges::max(ends)}, arena_);
    }
    for (Index metric = 0; metric < ssize(queries); ++metric)
      centres.products<Real>(queries[metric],
                             {products + metric * x_.rows * stride_, stride_, 0, ends[metric]},
                             arena_);
  }

  const Pool& pool_;
  MatrixView x_;
  Arena& arena_;
  std::int32_t* rows_;
  double* joint_;
  Index stride_ = 0;
};

/// Calls `work(evaluation)` in the pool's precision.
template <class Work>
void evaluate(const Pool& pool, const MatrixView& x, Arena& arena, const Work& work) {
  const Arena::Scope scope(arena);
  pool.is_single ? work(Evaluation<float>(pool, x, arena))
                 : work(Evaluation<double>(pool, x, arena));
}

}  // namespace lindep
