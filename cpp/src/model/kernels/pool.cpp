#include "model/kernels/pool.hpp"

#include "base/choices.hpp"
#include "numeric/dense.hpp"

namespace lindep {
namespace {

// Given a member, a view, its points and what it adds to the member's (rows, classes) scores.
using TermSink = Callback<Index, Index, const Points&, const double*>;

// Returns the factor on each row's joint scores: one over the root of the weight of its views.
Vector for_each_term(const Pool& pool, const MatrixView& block, TermSink sink) {
  const Index n = block.rows;
  const Index n_centres = pool.views.front().centres->points().size();
  const Buffer<double> products(n * n_centres);
  const Buffer<double> kernel(n * n_centres);
  Vector scores(n * pool.n_classes());
  Vector joint(n);
  for (Index v = 0; v < ssize(pool.views); ++v) {
    const auto& [embedding, centres, joint_weight, number] = pool.views[v];
    const Points points = embedding.embed(RowReader(block), up_to(n));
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

Index n_dense_dims(const Pool& pool) {
  Index n = 0;
  for (const Pool::View& view : pool.views)
    n += view.embedding.is_words ? 1 : view.embedding.n_dims();
  return n;
}

}  // namespace

Index rows_per_block(Index n_centres, Index n_dense_dims) {
  constexpr Index kProducts = Index{1} << 31U;
  constexpr Index kValues = Index{1} << 22U;
  const Index n_dims = std::max<Index>(n_dense_dims, 1);
  return std::clamp<Index>(std::min(kProducts / (n_centres * n_dims), kValues / n_dims), 4, 128);
}

Index Pool::block_rows() const {
  return rows_per_block(views.front().centres->points().size(), n_dense_dims(*this));
}

double Pool::row_operations() const {
  return static_cast<double>(views.front().centres->points().size() * (n_dense_dims(*this) + 100));
}

std::vector<Members::Description> Pool::describe() const {
  std::vector<Description> all;
  all.reserve(members.size());
  for (const Member& member : members) {
    all.push_back({member.view == kJoint ? kAllViews : views[member.view].number,
                   member.temperature, name_of(member.shape)});
  }
  return all;
}

void Pool::probabilities(const Input& block, double* out) const {
  const Index n = n_classes();
  const Index n_lines = block.x.rows * ssize(members);
  std::fill_n(out, n_lines * n, 0.0);
  const Vector joint = for_each_term(
      *this, block.x, [&](Index k, Index, const Points& points, const double* scores) {
        for (Index i = 0; i < block.x.rows; ++i) {
          double* line = out + (i * ssize(members) + k) * n;
          const bool abstains = members[k].view != kJoint && points.present[i] == 0;
          for (Index l = 0; l < n; ++l) line[l] += abstains ? NAN : scores[i * n + l];
        }
      });
  for (Index e = 0; e < n_lines; ++e, out += n) {
    const Member& member = members[e % ssize(members)];
    const double factor = member.view == kJoint ? joint[e / ssize(members)] : 1;
    const bool abstains = std::isnan(out[0] * factor);
    for (Index l = 0; l < n; ++l) out[l] = member.has_seen[l] != 0 ? out[l] * factor : NAN;
    to_probabilities(priors, member.temperature, out);
    if (!abstains && std::isnan(out[0])) std::ranges::copy(priors, out);  // It has seen no class.
  }
}

void Pool::sum_by_view(const Input& block, const ViewTerms& part) const {
  const Index n = n_classes();
  const Index n_views = ssize(views);
  Vector own(block.x.rows * n_views * n);  // What each view adds to the joint members' terms.
  Vector shares(block.x.rows * n_views);
  const Vector joint = for_each_term(
      *this, block.x, [&](Index k, Index v, const Points& points, const double* scores) {
        for (Index i = 0; i < block.x.rows && members[k].view == kJoint; ++i, scores += n) {
          shares[i * n_views + v] = views[v].joint_weight * points.present[i];
          const double mean = std::reduce(scores, scores + n) / static_cast<double>(n);
          for (Index l = 0; l < n; ++l)
            own[(i * n_views + v) * n + l] +=
                part.factors[k * n + l] * (scores[l] - mean) / members[k].temperature;
        }
      });
  for (Index i = 0; i < block.x.rows; ++i) {
    const auto add = [&](Index v, double factor, const double* line) {
      require(views[v].number < ssize(part.views), "a member reads a view that the model lacks");
      add_scaled(factor, line, part.sums + (i * ssize(part.views) + views[v].number) * n, n);
    };
    Vector rest(n);
    for (Index k = 0; k < ssize(members); ++k) {
      const double* term = part.terms + (i * ssize(members) + k) * n;
      members[k].view == kJoint ? add_scaled(1, term, rest.data(), n)
                                : add(members[k].view, 1, term);
    }
    if (std::isnan(joint[i])) continue;
    for (Index v = 0; v < n_views; ++v) {
      add(v, joint[i], &own[(i * n_views + v) * n]);
      add_scaled(-joint[i], &own[(i * n_views + v) * n], rest.data(), n);
    }
    for (Index v = 0; v < n_views; ++v)
      add(v, shares[i * n_views + v] * square(joint[i]), rest.data());
  }
}

}  // namespace lindep
