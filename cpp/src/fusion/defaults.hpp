// What "auto" means, for Python and C++ alike. These choices may improve between releases.
#pragma once

#include "base/samples.hpp"
#include "lindep/options.hpp"
#include "lp/problem/problem.hpp"

namespace lindep {

/// The paper's LP, which is LCDM's unless another is asked for.
constexpr Setting kPaperSetting{.nu = 0.5, .max_deviation = 1};

/// For fusing classifiers.
struct ClassifierDefaults {
  static constexpr Link kLink = Link::log;
  static Setting setting(const Samples& samples);
};

/// For the LP that follows the source weights.
struct BlendDefaults {
  static Setting setting(const Samples& samples);
};

}  // namespace lindep
