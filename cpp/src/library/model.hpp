// How the library makes the public Model.
#pragma once

#include "lindep/model.hpp"
#include "model/fusion.hpp"

namespace lindep {

struct ModelFactory {
  static Model make(FittedModel model);
};

}  // namespace lindep
