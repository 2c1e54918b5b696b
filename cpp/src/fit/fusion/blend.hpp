// Blending: source weights by log loss, then LCDM's LP on the weighted sources, then offsets.
#pragma once

#include "fit/fusion/fuse.hpp"
#include "fit/fusion/source_weights.hpp"

namespace lindep {

/// One model for each setting of the fuser's path, with its held-out probabilities. Their sources
/// and layouts are for the caller to set.
std::vector<FittedModel> blend(const std::vector<HeldOutSource>& sources, const Samples& samples,
                               const Fuser& fuser, Index max_sources, double copies, Team& team);

/// The offsets correct the sources, so a row should get them only as far as it has sources. This
/// takes them out of `fusion`, and returns the line that each source must add to its scores
/// instead.
Vector share_out_offsets(std::span<const HeldOutSource> sources, Fusion& fusion);

}  // namespace lindep
