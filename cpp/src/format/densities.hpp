// The density model's part of the format.
#pragma once

#include "format/bytes.hpp"
#include "sources/density/densities.hpp"

namespace lindep::format {

/// The number of classes and of sources, with which all content opens.
struct Size {
  Index n_classes;
  Index n_sources;
};

void write(Writer& out, Size size);
Size read_size(Reader& in);

void write(Writer& out, const Densities& densities);
Densities read_densities(Reader& in, Size size);

/// Densities alone, in an envelope.
std::string encode(const Densities& densities);
Densities decode_densities(std::string_view bytes);

}  // namespace lindep::format
