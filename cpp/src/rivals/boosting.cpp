#include "rivals/boosting.hpp"

#include <cmath>

#include "lp/finish/assemble.hpp"

namespace lindep {
namespace {

constexpr double kBytesPerEntry = 100;  // With HiGHS's copies and factors.

// A margin row's use of one vector of weights: a genuine score, less a rival's, or both.
struct RowEntry {
  Index row;
  const double* genuine;
  const double* rival;

  [[nodiscard]] double at(Index offset) const {
    return (genuine != nullptr ? genuine[offset] : 0) - (rival != nullptr ? rival[offset] : 0);
  }
};

}  // namespace

LinearProgram assemble(const Boosting& problem, Team& team) {
  const auto& [scores, labels, costs, budget, n_classes, rows, weights] = problem;
  const Index n_samples = ssize(labels);
  require(!rows.empty() && ssize(rows) == n_samples * n_classes && ssize(costs) == n_samples,
          "the labels, costs and rows must describe the same samples");
  const Index n_sources = ssize(scores) / ssize(rows);
  const bool shared = ssize(weights) == n_sources;
  require(n_sources > 0 && (shared || ssize(weights) == n_classes * n_sources),
          "there must be one vector of weights, or one per class");

  std::vector<std::vector<RowEntry>> terms(shared ? 1 : n_classes);
  Indices slack_rows(n_samples);
  Index n_rows = 0;
  for (Index j = 0; j < n_samples; ++j) {
    const Index label = labels[j];
    require(label >= 0 && label < n_classes, "label ", label, " is out of range");
    const double* sample = &scores[j * n_sources * n_classes];
    for (Index l = 0; l < n_classes; ++l) {
      if (!rows[j * n_classes + l]) continue;
      require(l != label, "a class cannot be its own rival");
      if (shared) {
        terms[0].push_back({n_rows, sample + label, sample + l});
      } else {
        terms[label].push_back({n_rows, sample + label, nullptr});
        terms[l].push_back({n_rows, nullptr, sample + l});
      }
      ++slack_rows[j];
      ++n_rows;
    }
  }
  Index n_entries = 2 * n_rows;
  for (Index i = 0; i < ssize(weights); ++i) {
    if (weights[i]) n_entries += ssize(terms[i / n_sources]) + 1;
  }
  require_lp(static_cast<double>(n_entries), kBytesPerEntry, "The boosting LP",
             "Use fewer rows, or LCDM.");

  LinearProgram lp;
  for (Index i = 0; i < ssize(weights); ++i) {
    if (!weights[i]) continue;
    const Index vector = i / n_sources;
    for (const RowEntry& term : terms[vector])
      lp.add_entry(term.row, term.at(i % n_sources * n_classes));
    lp.add_entry(n_rows + vector, 1);
    lp.end_column(0, 0, HUGE_VAL);
    team.poll();
  }
  lp.row_lower.assign(n_rows, 0);
  add_soft_margin(lp, budget, costs, slack_rows, Vector(terms.size(), 1));
  return lp;
}

}  // namespace lindep
