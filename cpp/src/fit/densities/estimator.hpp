// Fits one feature: sorts its values, chooses bandwidths, tabulates the posteriors, and notes how
// to recover each training line's posteriors from that table.
#pragma once

#include "fit/densities/columns.hpp"
#include "fit/densities/plan.hpp"
#include "model/densities/feature.hpp"
#include "numeric/sort.hpp"

namespace lindep {

constexpr std::string_view kTableRemedy =
    "Use a wider bandwidth, the Gaussian kernel or fewer features.";

/// A training line's posteriors in eight bytes. With P the table's posteriors at `position`, they
/// are (P + change * [the line's class]) / (1 + change): leaving a sample out alters one density
/// only.
struct Cell {
  float position;  ///< A node plus a fraction. A negative one, -1 - i, names exception i.
  float change;
};

/// Holds the scratch space of one thread.
class FeatureEstimator {
 public:
  /// Both arguments must outlive this.
  FeatureEstimator(const Columns& columns, const DensityPlan& plan);

  /// Nothing if the feature is constant, or was observed in only one class.
  std::optional<Feature> fit(Index column);

  /// Writes the cells of the feature just fitted; of an exact one, only which are missing. Where
  /// the subtraction would cancel, the line's posteriors are computed from the formula and appended
  /// to `exceptions`.
  void locate_lines(const Feature& feature, Cell* cells, std::vector<float>& exceptions);

  [[nodiscard]] Index n_fallbacks() const { return n_fallbacks_; }

 private:
  [[nodiscard]] Atoms all() const { return {distinct_, distinct_masses_}; }

  void sort(Index column);
  void check_codes(Index column) const;
  [[nodiscard]] bool ranks_separate_better(const RankMap& map) const;
  void choose_axis(Feature& feature);
  void collect_atoms();
  void smooth(Index column, bool categorical);
  [[nodiscard]] bool choose_nodes();
  void tabulate(Feature& feature, const Mixture& atoms, double reach);

  const Columns& columns_;
  const DensityPlan& plan_;
  const DensityOptions& options_;
  Index n_classes_;
  std::vector<bool> categorical_;  // By column.
  Index n_fallbacks_ = 0;

  Positions lines_;
  Vector values_, counts_, counted_;
  BucketSorter sorter_;
  std::vector<Keyed> observed_;
  Vector distinct_, distinct_masses_;
  double n_unrepeated_ = 0;  // Samples whose value no other has.
  double n_observed_ = 0;
  Vector sizes_, class_counts_;
  Indices ends_;
  Mixture mixture_, binned_;
  Vector nodes_, densities_, inverse_totals_, own_;
  std::vector<Grid::Location> locations_;
  Index stride_ = 0;
};

/// What to drop for a sample of this class and weight: nothing if it is the class's only one.
inline LeftOut leave_out(const Mixture& mixture, Index label, double weight) {
  return {label, mixture.totals[label] > weight ? weight : 0};
}

}  // namespace lindep
