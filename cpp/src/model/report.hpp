// The fields of a Report by name. The model file and Python's report are both made from this list.
#pragma once

#include "lindep/options.hpp"

namespace lindep {

/// Calls `visit(name, field)` on each.
void for_each_figure(auto& report, const auto& visit) {
  visit("objective", report.objective);
  visit("lower_bound", report.lower_bound);
  visit("gap", report.gap);
  visit("converged", report.converged);
  visit("core_rows", report.core_rows);
  visit("core_weights", report.core_weights);
  visit("seconds.posteriors", report.seconds.posteriors);
  visit("seconds.prepare", report.seconds.prepare);
  visit("seconds.screen", report.seconds.screen);
  visit("seconds.refine", report.seconds.refine);
  visit("seconds.finish", report.seconds.finish);
  visit("seconds.certify", report.seconds.certify);
  visit("counts.screen_steps", report.counts.screen_steps);
  visit("counts.screen_bytes", report.counts.screen_bytes);
  visit("counts.refine_steps", report.counts.refine_steps);
  visit("counts.rounds", report.counts.rounds);
  visit("n_fallbacks", report.n_fallbacks);
  visit("n_features", report.n_features);
  visit("n_kept", report.n_kept);
  visit("status", report.status);
  visit("finished_by", report.finished_by);
  visit("tolerance", report.tolerance);
  visit("n_summed", report.n_summed);
}

}  // namespace lindep
