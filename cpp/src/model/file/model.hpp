// A whole model, to bytes and back.
#pragma once

#include "model/fusion.hpp"

namespace lindep::format {

/// `metadata` stands in for the model's own.
std::string encode(const FittedModel& model, const Metadata& metadata);

/// Reads every version. Throws std::invalid_argument unless the bytes are a model that is safe to
/// predict with.
FittedModel decode(std::string_view bytes);

}  // namespace lindep::format
