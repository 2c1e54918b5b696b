#include "model/kernels/partial_linear.hpp"

#include "model/kernels/pool.hpp"
#include "numeric/cholesky.hpp"

namespace lindep {

PartialLinear::PartialLinear(const Pool& pool) {
  const auto member = std::ranges::find(pool.members, Shape::linear, &Pool::Member::shape);
  if (pool.labels.empty() || member == pool.members.end() || member->view != Pool::kJoint) return;
  Index n = 0;
  for (const Pool::View& view : pool.views) {
    if (view.joint_weight == 0) continue;
    n += view.centres->n_dims();
    if (view.embedding->form() != Embedding::Form::numbers || n > kMostDims) return;
  }
  member_ = member - pool.members.begin();
  const Index m = member->n_centres();
  const Index n_classes = pool.n_classes();
  Vector points(n * m);
  slopes_.resize(n_classes * n);
  usual_scores_.resize(n_classes);
  for (const Pool::View& view : pool.views) {
    if (view.joint_weight == 0) continue;
    const Metric& metric = view.centres->metrics()[member->metric];
    for (Index e = 0; e < n_classes * m; ++e)
      usual_scores_[e / m] +=
          view.centres->has(e % m) ? view.joint_weight * member->coefficients[e] : 0;
    for (Index k = 0; k < view.centres->n_dims(); ++k) {
      const Index dim = n_dims();
      const std::span values(points.data() + dim * m, m);
      for (Index j = 0; j < m; ++j) values[j] = view.centres->coordinate(j, k);
      const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(m);
      for (Index l = 0; l < n_classes; ++l) {
        slopes_[l * n + dim] = 2 * metric.scale * metric.weights[k] * view.joint_weight *
                               dot(member->coefficients.data() + l * m, values.data(), m);
        usual_scores_[l] += slopes_[l * n + dim] * mean;
      }
      for (double& value : values) value = (value - mean) / std::sqrt(static_cast<double>(m));
      means_.push_back(mean);
    }
  }
  covariance_.resize(n * n);
  for (Index a = 0; a < n; ++a) {
    for (Index b = 0; b <= a; ++b)
      covariance_[a * n + b] = covariance_[b * n + a] =
          dot(points.data() + a * m, points.data() + b * m, m);
  }
  ridge_ = static_cast<double>(n) / static_cast<double>(m);
}

void PartialLinear::write_logits(const Pool& pool, const MatrixView& x, Index row, double* scratch,
                                 double* line) const {
  const Index n = n_dims();
  double* point = scratch;
  double* gaps = point + n;  // One class's slopes in the missing dimensions.
  double* moments = gaps + n;
  double* solved = moments + n;
  double* system = solved + n;
  for (double* next = point; const Pool::View& view : pool.views) {
    if (view.joint_weight == 0) continue;
    view.numbers().read_point(x, view.columns, row, next);
    next += view.centres->n_dims();
  }
  for (Index a = 0; a < n; ++a) {
    for (Index b = 0; b < a; ++b)
      system[a * n + b] = std::isnan(point[a] + point[b]) ? 0 : covariance_[a * n + b];
    system[a * n + a] = (1 + ridge_) * covariance_[a * n + a] + 1e-9;
  }
  if (!factor_in_place(system, n)) return void(std::fill_n(line, pool.n_classes(), NAN));

  double unexplained = 0;
  for (Index l = 0; l < pool.n_classes(); ++l) {
    const double* slopes = slopes_.data() + l * n;
    for (Index k = 0; k < n; ++k) gaps[k] = std::isnan(point[k]) ? slopes[k] : 0;
    for (Index k = 0; k < n; ++k) {
      moments[k] = dot(&covariance_[k * n], gaps, n);
      solved[k] = std::isnan(point[k]) ? 0 : moments[k];
    }
    solve_in_place(system, n, solved);
    unexplained += dot(moments, gaps, n) - dot(moments, solved, n);
    line[l] = usual_scores_[l];
    for (Index k = 0; k < n; ++k)
      line[l] += std::isnan(point[k]) ? 0 : (slopes[k] + solved[k]) * (point[k] - means_[k]);
  }
  const double temperature = pool.members[member_].temperature;
  const double raised = temperature + unexplained / static_cast<double>(pool.n_classes() - 1);
  for (Index l = 0; l < pool.n_classes(); ++l) line[l] *= temperature / raised;
}

}  // namespace lindep
