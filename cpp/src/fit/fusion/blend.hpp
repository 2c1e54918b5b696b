// Blending: source weights by log loss, then LCDM's LP on the weighted sources, then offsets.
#pragma once

#include "fit/fusion/fuse.hpp"

namespace lindep {

/// One fusion for each setting of the fuser's path; their sources are for the caller to set.
/// `scores` has each source's centred, held-out (samples, classes) lines.
std::vector<Fusion> blend(const std::vector<Vector>& scores, const Samples& samples,
                          const Fuser& fuser, std::span<const std::optional<double>> pinned,
                          Team& team);

/// The offsets correct the sources, so a row should get them only as far as it has sources. This
/// takes them out of `fusion`, and returns the line that each source must add to its scores
/// instead.
Vector share_out_offsets(const std::vector<Vector>& scores, Fusion& fusion);

}  // namespace lindep
