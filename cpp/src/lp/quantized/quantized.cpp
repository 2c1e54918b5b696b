#include "lp/quantized/quantized.hpp"

namespace lindep {

Saddle::Blocks quantize(const MergedSources& sources, Team& team) {
  const Scores::Shape& shape = sources.shape();
  if (shape.n_groups > 0) return quantize_sparse(sources, team);
  return quantize_dense(sources, std::vector(shape.n_classes, up_to(shape.n_samples)),
                        std::vector(shape.n_classes, up_to(sources.size())), team);
}

Restriction restrict_quantized(const Saddle& whole, const Point& at, const Selection& selection,
                               const MergedSources& sources, Team& team) {
  Restriction part(whole, at, selection);
  if (whole.blocks.empty()) {
    part.saddle.blocks = quantize_dense(sources, part.samples, part.sources, team);
    return part;
  }
  part.saddle.blocks.resize(whole.n_classes());
  whole.for_each_class(static_cast<double>(whole.bytes()) / 10, team, [&](Index l, int) {
    const auto& block = dynamic_cast<const QuantizedBlock&>(*whole.blocks[l]);
    part.saddle.blocks[l] = block.part(part.samples[l], part.sources[l]);
  });
  return part;
}

}  // namespace lindep
