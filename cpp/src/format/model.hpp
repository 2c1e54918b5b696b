// A whole model, to bytes and back.
#pragma once

#include <map>

#include "fusion/fusion.hpp"
#include "lindep/names.hpp"

namespace lindep::format {

/// Text by key, which prediction never reads.
using Metadata = std::map<std::string, std::string>;

struct Saved {
  Fusion fusion;
  Names names;
  Metadata metadata;
};

std::string encode(const Fusion& fusion, const Names& names, const Metadata& metadata);

/// With the classes' numbers for labels.
std::string encode(const Fusion& fusion);

/// Throws std::invalid_argument unless the bytes are a model that is safe to predict with.
Saved decode_model(std::string_view bytes);

}  // namespace lindep::format
