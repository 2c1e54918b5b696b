#include "fit/kernels/sharp.hpp"

#include "fit/defaults.hpp"

namespace lindep {

std::pair<Pool::View, Vector> sharpened(const Pool::View& whole, const Vector& relevance,
                                        const Samples& samples) {
  const auto& embedding = dynamic_cast<const NumberEmbedding&>(*whole.embedding);
  Vector best(defaults::kSharpColumns);
  std::partial_sort_copy(relevance.begin(), relevance.begin() + ssize(embedding.factors),
                         best.begin(), best.end(), std::greater());
  // Ties share a rank and are cut together, since the columns' order must not choose.
  Indices slots = up_to(ssize(embedding.factors));
  std::erase_if(slots,
                [&](Index k) { return relevance[k] <= best.back() && relevance[k] < best[0]; });
  const double reach = static_cast<double>(samples.size() * (samples.n_classes - 1)) /
                       defaults::kScoresPerSharpColumn;
  Vector weights = gather(relevance, slots);
  for (double& weight : weights) {
    const auto rank = std::ranges::lower_bound(best, weight, std::greater()) - best.begin();
    weight /= square(1 + static_cast<double>(rank) / reach);
  }
  return {Pool::View{whole.number, ColumnSet(gather(whole.columns.columns(), slots)),
                     std::make_shared<NumberEmbedding>(embedding.of_numbers(slots))},
          std::move(weights)};
}

}  // namespace lindep
