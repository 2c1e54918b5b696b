// The parts of a model that do not depend on its kind of sources.
#pragma once

#include "format/bytes.hpp"
#include "format/model.hpp"

namespace lindep::format {

void write(Writer& out, const Report& report);
Report read_report(Reader& in);

void write(Writer& out, const Label& label);
Label read_label(Reader& in);

void write(Writer& out, const Names& names);
Names read_names(Reader& in, Index n_classes);

void write(Writer& out, const Levels& levels);
Levels read_levels(Reader& in);

void write(Writer& out, const Metadata& metadata);
Metadata read_metadata(Reader& in);

}  // namespace lindep::format
