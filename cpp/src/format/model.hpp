// A whole model, to bytes and back.
#pragma once

#include <map>

#include "lindep/names.hpp"
#include "model/fusion.hpp"

namespace lindep::format {

/// Text by key, which prediction never reads.
using Notes = std::map<std::string, std::string>;

struct Saved {
  Fusion fusion;
  Names names;
  Notes notes;
};

std::string encode(const Fusion& fusion, const Names& names, const Notes& notes);

/// With the classes' numbers for labels.
std::string encode(const Fusion& fusion);

/// Throws std::invalid_argument unless the bytes are a model that is safe to predict with.
Saved decode_model(std::string_view bytes);

}  // namespace lindep::format
