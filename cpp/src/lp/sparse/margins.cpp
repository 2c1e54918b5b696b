#include "lp/sparse/margins.hpp"

#include <cmath>

#include "lp/tuning.hpp"

namespace lindep {
namespace {

// Sorts the rows and keeps the first, up to this total cost. Returns whether there was as much.
bool keep_smallest(std::vector<Margin>& rows, Values costs, double total) {
  std::ranges::sort(rows, {},
                    [](Margin row) { return std::tuple(row.value, row.sample, row.rival); });
  Index n = 0;
  while (n < ssize(rows) && total > 0) total -= costs[rows[n++].sample];
  rows.resize(n);
  return total <= 0;
}

}  // namespace

SmallestMargins::SmallestMargins(const SparseScores& scores, Values weights, Positions labels,
                                 Values costs, double budget, Team& team) {
  const Index n_classes = scores.shape().n_classes;
  Indices samples = up_to(scores.shape().n_samples);
  std::erase_if(samples, [&](Index j) { return costs[j] == 0; });
  const double kept_cost = kTuning.sparse.rows_per_budget * budget;
  const Index batch = std::min(8 * SparseScores::kBlock * team.size(), ssize(samples));
  const Buffer<double> lines(batch * n_classes);
  double cutoff = HUGE_VAL;
  Index most_rows = 4 * static_cast<Index>(kept_cost) + 1024;
  for (Index first = 0; first < ssize(samples); first += batch) {
    const Positions some =
        Positions(samples).subspan(first, std::min(batch, ssize(samples) - first));
    scores.sum_all(some, weights, lines.data(), team);
    for (const double* line = lines.data(); const std::int32_t j : some) {
      for (std::int32_t l = 0; l < n_classes; ++l) {
        const double margin = line[labels[j]] - line[l];
        mean_size += costs[j] * std::abs(margin);
        if (margin < cutoff && l != labels[j]) rows.push_back({margin, j, l});
      }
      line += n_classes;
      if (ssize(rows) < most_rows) continue;
      if (keep_smallest(rows, costs, kept_cost)) cutoff = rows.back().value;
      most_rows = std::max(most_rows, 2 * ssize(rows));
    }
  }
  keep_smallest(rows, costs, kept_cost);
  mean_size /= static_cast<double>(scores.shape().n_samples * (n_classes - 1));

  double left = budget;
  for (Index r = 0; r < ssize(rows) && left > 0; ++r) {
    rho = rows[r].value;
    const double dual = std::min(costs[rows[r].sample], left);
    objective -= dual * rho / budget;
    left -= dual;
  }
}

}  // namespace lindep
