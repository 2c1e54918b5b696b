#include "sources/kernel/pool.hpp"

#include "numeric/dense.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

// Given a member, a view, its points and what it adds to the member's (rows, classes) scores.
using TermSink = Callback<Index, Index, const Points&, const double*>;

// Returns the factor on each row's joint scores: one over the root of the weight of its views.
Vector for_each_term(const Pool& pool, const RowReader& x, Positions rows, TermSink sink) {
  const Index n = ssize(rows);
  const Index n_centres = pool.views.front().centres->points().size();
  const Buffer<double> products(n * n_centres);
  const Buffer<double> kernel(n * n_centres);
  Vector scores(n * pool.n_classes());
  Vector joint(n);
  for (Index v = 0; v < ssize(pool.views); ++v) {
    const auto& [embedding, centres, joint_weight] = pool.views[v];
    const Points points = embedding.embed(x, rows);
    add_scaled(joint_weight, points.present.data(), joint.data(), n);
    for (const Index metric : {Pool::kFocused, Pool::kBroad}) {
      const Queries queries = weigh(points, centres->metrics()[metric].weights);
      const Centres::Block block{queries, metric, 0, n, 0, n_centres};
      centres->products(block, products.data());
      for (Index k = 0; k < ssize(pool.members); ++k) {
        const Pool::Member& member = pool.members[k];
        const double factor =
            member.view == Pool::kJoint ? joint_weight : (member.view == v ? 1 : 0);
        if (member.metric != metric || factor == 0) continue;
        const Index n_used = ssize(member.coefficients) / pool.n_classes();
        std::fill_n(kernel.data(), n * n_centres, 0.0);
        centres->add_kernel(block, products.data(), member.shape, factor, kernel.data(), n_centres);
        line_products({kernel.data(), n, n_centres},
                      {member.coefficients.data(), pool.n_classes(), n_used}, n_used, scores.data(),
                      pool.n_classes());
        sink(k, v, points, scores.data());
      }
    }
  }
  for (double& weight : joint) weight = weight > 0 ? 1 / std::sqrt(weight) : NAN;
  return joint;
}

void for_each_block(const Pool& pool, const MatrixView& x, Team& team,
                    Callback<const RowReader&, Positions> visit) {
  require(x.columns == pool.n_inputs, "X has ", x.columns, " columns, but the model was fitted on ",
          pool.n_inputs);
  validate(x);
  team.announce("predict", 0);
  const RowReader reader(x);
  const Indices rows = up_to(x.rows);
  const Index n_centres = pool.views.front().centres->points().size();
  Index n_dims = 0;
  for (const Pool::View& view : pool.views)
    n_dims += view.embedding.is_words ? 1 : view.embedding.n_dims();
  team.run_blocks(x.rows, rows_per_block(n_centres, n_dims),
                  static_cast<double>(x.rows * n_centres) * static_cast<double>(n_dims + 100),
                  [&](Index begin, Index end, int) {
                    visit(reader, Positions(rows).subspan(begin, end - begin));
                  });
}

}  // namespace

Index rows_per_block(Index n_centres, Index n_dense_dims) {
  constexpr Index kProducts = Index{1} << 31U;
  constexpr Index kValues = Index{1} << 22U;
  const Index n_dims = std::max<Index>(n_dense_dims, 1);
  return std::clamp<Index>(std::min(kProducts / (n_centres * n_dims), kValues / n_dims), 4, 128);
}

void Pool::to_probabilities(const Member& member, double* line) const {
  vectorized([line, n = n_classes(), seen = member.has_seen.data(), prior = priors.data(),
              sharpness = 1 / member.temperature]() LINDEP_INLINE {
    double top = -HUGE_VAL;
    double left = 1;
    for (Index l = 0; l < n; ++l) {
      top = seen[l] != 0 ? std::max(top, line[l]) : top;
      left -= seen[l] != 0 ? 0 : prior[l];
    }
    for (Index l = 0; l < n; ++l)
      line[l] = exp_negative(std::min((line[l] - top) * sharpness, 0.0));
    double total = 0;
    for (Index l = 0; l < n; ++l) total += seen[l] * line[l];
    for (Index l = 0; l < n; ++l) line[l] = seen[l] != 0 ? line[l] * (left / total) : prior[l];
  });
}

void Pool::probabilities(const MatrixView& x, double* out, Team& team) const {
  const Index n = n_classes();
  const Index row_size = ssize(members) * n;
  for_each_block(*this, x, team, [&](const RowReader& reader, Positions rows) {
    double* first = out + rows.front() * row_size;
    std::fill_n(first, ssize(rows) * row_size, 0.0);
    const Vector joint = for_each_term(
        *this, reader, rows, [&](Index k, Index, const Points& points, const double* scores) {
          for (Index i = 0; i < ssize(rows); ++i) {
            double* line = first + i * row_size + k * n;
            for (Index l = 0; l < n; ++l) line[l] += scores[i * n + l];
            if (members[k].view != kJoint && points.present[i] == 0) line[0] = NAN;
          }
        });
    for (Index e = 0; e < ssize(rows) * ssize(members); ++e) {
      const Member& member = members[e % ssize(members)];
      const std::span line(first + e * n, n);
      if (member.view == kJoint)
        std::ranges::for_each(line, [&](double& score) { score *= joint[e / ssize(members)]; });
      if (std::isnan(line[0])) {
        std::ranges::fill(line, NAN);
      } else {
        to_probabilities(member, line.data());
      }
    }
  });
}

void Pool::joint_terms(const MatrixView& x, double* out, Team& team) const {
  const Index n = n_classes();
  Indices places;  // Of each member among the joint ones.
  std::int32_t n_joint = 0;
  for (const Member& member : members) places.push_back(member.view == kJoint ? n_joint++ : -1);
  const Index row_size = n_joint * ssize(views) * n;
  for_each_block(*this, x, team, [&](const RowReader& reader, Positions rows) {
    double* first = out + rows.front() * row_size;
    std::fill_n(first, ssize(rows) * row_size, NAN);
    const Vector joint = for_each_term(
        *this, reader, rows, [&](Index k, Index v, const Points& points, const double* scores) {
          for (Index i = 0; i < ssize(rows) && places[k] >= 0; ++i) {
            double* line = first + i * row_size + (places[k] * ssize(views) + v) * n;
            for (Index l = 0; l < n && points.present[i] > 0; ++l)
              line[l] = scores[i * n + l] / members[k].temperature;
          }
        });
    for (Index e = 0; e < ssize(rows) * row_size; ++e) first[e] *= joint[e / row_size];
  });
}

Vector Pool::column_importances(Values factors) const {
  Vector importances(n_inputs);
  for (Index v = 0; v < ssize(views); ++v) {
    double of_view = 0;
    for (Index k = 0; k < ssize(members); ++k) {
      const double share =
          members[k].view == kJoint ? views[v].joint_weight : (members[k].view == v ? 1 : 0);
      of_view += share * factors[k] * members[k].spread;
    }
    const Vector& relevance = views[v].centres->metrics()[kFocused].weights;
    const Indices columns = views[v].embedding.column_of_dims();
    // A categorical column counts as its most relevant level, and not once for each.
    Vector squares(relevance.size());
    for (Index k = 0, first = 0; k < ssize(columns); ++k) {
      if (columns[k] != columns[first]) first = k;
      squares[first] = std::max(squares[first], square(relevance[k]));
    }
    const double total = std::reduce(squares.begin(), squares.end());
    for (Index k = 0; k < ssize(columns) && total > 0; ++k)
      importances[columns[k]] += of_view * squares[k] / total;
  }
  return importances;
}

Pool Pool::with_columns(Positions places, Index n_columns) const {
  Pool moved = *this;
  moved.n_inputs = n_columns;
  for (View& view : moved.views) {
    Indices columns = view.embedding.columns.columns();
    for (std::int32_t& column : columns) column = places[column];
    view.embedding.columns = ColumnSet(std::move(columns));
  }
  return moved;
}

}  // namespace lindep
