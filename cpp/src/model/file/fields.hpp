// The parts of a model that do not depend on its kind of sources.
#pragma once

#include "model/fusion.hpp"

namespace lindep::format {

void write(Writer& out, const Report& report);
Report read_report(Reader& in);

void write_inputs(Writer& out, const Layout& layout);
void read_inputs(Reader& in, Layout& layout);

/// From version 3 on, these two follow the inputs.
void write_names(Writer& out, const Layout& layout);
void read_names(Reader& in, Index n_classes, Layout& layout);

void write(Writer& out, const Importances& importances);
Importances read_importances(Reader& in, Index n_inputs);

void write(Writer& out, const Ranges& ranges);
Ranges read_ranges(Reader& in);

void write(Writer& out, const Levels& levels);
Levels read_levels(Reader& in);

void write(Writer& out, const Metadata& metadata);
Metadata read_metadata(Reader& in);

}  // namespace lindep::format
