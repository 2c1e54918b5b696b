#include "fit/densities/joined_scores.hpp"

namespace lindep {

JoinedScores::JoinedScores(const Columns& columns, const DensityPlan& plan, Team& team)
    : TrainingScores(columns, plan),
      categories_(columns, plan, plan.categorical, team),
      numbers_(columns, plan, team) {
  densities_->ranked = numbers_.densities()->ranked;
  densities_->features = categories_.densities()->features;
  Indices all = numbers_.source_columns();
  std::ranges::copy(categories_.source_columns(), std::back_inserter(all));
  set_sources(std::move(all));
}

void JoinedScores::leave_each_out() {
  leave_one_out_ = true;
  numbers_.leave_each_out();
  categories_.leave_each_out();
}

void JoinedScores::read(Index source, Positions numbers, double* out) const {
  source < n_numbers() ? numbers_.read(source, numbers, out)
                       : categories_.read(source - n_numbers(), numbers, out);
}

void JoinedScores::summarise(Positions sources, Summary* summaries, double* spreads, double* sums,
                             Vector& scratch) const {
  const Index n = count_numbers(sources);
  numbers_.summarise(sources.first(n), summaries, spreads, sums, scratch);
  for (Index k = n; k < ssize(sources); ++k)
    Scores::summarise(sources.subspan(k, 1), summaries + k, spreads + k * shape_.n_classes, sums,
                      scratch);
}

void JoinedScores::multiply(Positions sources, std::span<const Product> products,
                            Vector& scratch) const {
  const Index n = count_numbers(sources);
  numbers_.multiply(sources.first(n), products, scratch);
  for (Index k = n; k < ssize(sources); ++k) {
    for (Product product : products) {
      product.weights += k;
      product.gradient += k;
      Scores::multiply(sources.subspan(k, 1), {&product, 1}, scratch);
    }
  }
}

void JoinedScores::read_columns(Index source, std::span<const Column> columns,
                                Vector& scratch) const {
  source < n_numbers() ? numbers_.read_columns(source, columns, scratch)
                       : Scores::read_columns(source, columns, scratch);
}

}  // namespace lindep
