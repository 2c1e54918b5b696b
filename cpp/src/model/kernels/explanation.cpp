// The pool's terms, by view and by column.
#include "model/kernels/evaluation.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

// From a line of a kernel to its derivative in d. The linear kernel's is that of -d alone, and the
// Laplace kernel stays as it is. `factor` is the one that the line has.
template <class Real>
Real slope_of(Shape shape, Real kernel, Real factor) {
  if (shape == Shape::linear) return kernel != 0 ? -factor : 0;
  if (shape == Shape::cauchy) return -kernel * kernel / factor;
  return shape == Shape::laplace ? kernel : shape == Shape::narrow_gaussian ? -2 * kernel : -kernel;
}

}  // namespace

void Pool::add_effects(const MatrixView& x, Values factors, Positions labels, bool are_centres,
                       Callback<Index, Index, double> add, Arena& arena) const {
  const Index n = n_classes();
  Vector joint(x.rows);
  for (const View& view : views) {
    const Arena::Scope scope(arena);
    const Points points =
        view.embedding->embed(x, view.columns, up_to(view.joint_weight > 0 ? x.rows : 0), arena);
    for (Index i = 0; i < points.size; ++i) joint[i] += view.joint_weight * points.present[i];
  }
  evaluate(*this, x, arena, [&]<class Real>(Evaluation<Real> at) {
    at.for_each_step([&](const typename Evaluation<Real>::Step& step) {
      const Member& member = members[step.member];
      const Values own = factors.subspan(step.member * n, n);
      if (std::ranges::count(own, 0.0) == n) return;
      const Arena::Scope scope(arena);
      const Index m = member.n_centres();
      Real* slopes = at.new_lines();
      step.add_kernel(slopes);
      Vector totals(x.rows);
      for (Index i = 0; i < x.rows; ++i) {
        const double weight =
            own[labels[i]] / member.temperature * (member.view == kJoint ? to_unit(joint[i]) : 1);
        Real* line = slopes + i * at.stride();
        // A new row would be only as near to this centre as to any other.
        if (are_centres && i < m) {
          line[i] = 0;
          line[i] = *std::max_element(line, line + m);
        }
        for (Index j = 0; j < m; ++j)
          line[j] =
              static_cast<Real>(weight * member.coefficients[labels[i] * m + j] *
                                slope_of(member.shape, line[j], static_cast<Real>(step.factor)));
        totals[i] = member.shape == Shape::linear ? 0 : std::reduce(line, line + m, 0.0);
      }
      const View& view = views[step.view];
      const Indices columns = gather(view.columns.columns(), view.embedding->slots_of_dims());
      view.centres->template effects<Real>(
          step.points, member.metric, {slopes, at.stride(), 0, m}, totals.data(),
          member.shape == Shape::linear ? 0 : -slope_of(member.shape, 1.0, 1.0),
          [&](Index i, Index dim, double effect) { add(i, columns[dim], effect); });
    });
  });
}

void Pool::sum_by_column(const Input& block, const Terms& part, Arena& arena) const {
  const Index n = n_classes();
  const Index width = block.x.columns;
  const Indices every_column = up_to(width);
  Indices gaps;
  for (const View& view : views)
    std::ranges::copy(gather(view.columns.columns(), view.embedding->informative_gaps()),
                      std::back_inserter(gaps));
  Vector cells(width);
  for (std::int32_t l = 0; l < n; ++l) {
    Vector effects(block.x.rows * width);
    const auto add = [&](Index i, Index k, double effect) { effects[i * width + k] += effect; };
    add_effects(block.x, part.factors, Indices(block.x.rows, l), false, add, arena);
    for (Index i = 0; i < block.x.rows; ++i) {
      read_cells(block.x, i, every_column, cells.data());
      for (const Index k : gaps) cells[k] = 0;  // Any other missing cell gets no share.
      double rest = 0;
      for (Index k = 0; k < ssize(members); ++k)
        rest += part.terms[(i * ssize(members) + k) * n + l];
      double* own = &effects[i * width];
      const auto share = [&](Index k) {
        return std::isnan(cells[k]) ? 1e-300 : std::abs(own[k]) + 1e-100;
      };
      double total = 0;
      for (Index k = 0; k < width; ++k) {
        if (std::isnan(cells[k])) own[k] = 0;
        rest -= own[k];
        total += share(k);
      }
      for (Index k = 0; k < width; ++k) {
        const double part_of_rest = share(k) / total;
        part.sums[(i * width + k) * n + l] +=
            own[k] + (part_of_rest > 1e-150 ? rest * part_of_rest : 0);
      }
    }
  }
}

void Pool::sum_by_view(const Input& block, const Terms& part, Arena& arena) const {
  const Index n = n_classes();
  const Index n_rows = block.x.rows;
  const Index n_views = ssize(part.views);
  const auto add = [&](Index i, Index view, double factor, const double* line) {
    require(0 <= view && view < n_views, "a member reads a view that the model lacks");
    add_scaled(factor, line, part.sums + (i * n_views + view) * n, n);
  };

  // A member of several views' columns is shared out by those.
  Vector terms(part.terms, part.terms + n_rows * ssize(members) * n);
  Vector factors(part.factors.begin(), part.factors.end());
  Vector rest(n_rows * n);  // Of the joint members' terms.
  for (Index k = 0; k < ssize(members); ++k) {
    const Index view = members[k].view;
    if (view != kJoint && views[view].number == kAllViews) continue;
    std::fill_n(&factors[k * n], n, 0.0);
    for (Index i = 0; i < n_rows; ++i) {
      double* term = &terms[(i * ssize(members) + k) * n];
      view == kJoint ? add_scaled(1, term, &rest[i * n], n) : add(i, views[view].number, 1, term);
      std::fill_n(term, n, 0.0);
    }
  }
  if (std::ranges::any_of(terms, [](double term) { return term != 0; })) {
    Vector by_column(n_rows * block.x.columns * n);
    sum_by_column(block, {terms.data(), factors, {}, by_column.data()}, arena);
    Team serial;
    add_by_view(n_rows, block.x.columns, n, {by_column.data(), {}, part.views, part.sums}, serial);
  }

  Vector own(n_rows * ssize(views) * n);  // What each view adds to the joint members' terms.
  Vector shares(n_rows * ssize(views));
  Vector scores(n_rows * n);
  evaluate(*this, block.x, arena, [&]<class Real>(Evaluation<Real> at) {
    at.for_each_step([&](const typename Evaluation<Real>::Step& step) {
      const Member& member = members[step.member];
      if (member.view != kJoint) return;
      Real* lines = at.new_lines();
      step.add_kernel(lines);
      at.write_scores(step.member, lines, scores.data(), n);
      for (Index i = 0; i < n_rows; ++i) {
        shares[i * ssize(views) + step.view] = step.factor * step.points.present[i];
        const double mean =
            std::reduce(&scores[i * n], &scores[i * n] + n) / static_cast<double>(n);
        for (Index l = 0; l < n; ++l)
          own[(i * ssize(views) + step.view) * n + l] +=
              part.factors[step.member * n + l] * (scores[i * n + l] - mean) / member.temperature;
      }
    });
    for (Index i = 0; i < n_rows; ++i) {
      const double factor = at.joint_factor(i);
      for (Index e = i * ssize(views); e < (i + 1) * ssize(views); ++e) {
        if (shares[e] > 0) add_scaled(-factor, &own[e * n], &rest[i * n], n);
      }
      for (Index v = 0, e = i * ssize(views); v < ssize(views); ++v, ++e) {
        if (shares[e] == 0) continue;
        add(i, views[v].number, factor, &own[e * n]);
        add(i, views[v].number, shares[e] * square(factor), &rest[i * n]);
      }
    }
  });
}

}  // namespace lindep
