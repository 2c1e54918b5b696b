// How the library makes the public Model.
#pragma once

#include "format/model.hpp"
#include "lindep/model.hpp"

namespace lindep {

struct ModelFactory {
  static Model make(format::Saved saved);
};

}  // namespace lindep
