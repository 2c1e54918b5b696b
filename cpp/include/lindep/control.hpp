// How a long call runs: its threads, its time, and who hears of its progress.
#pragma once

#include <functional>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "lindep/export.h"

namespace lindep {

class Scratch;

struct Control {
  /// No result depends on it. At most 1024 threads are used, and they end with the call.
  int n_threads = 1;

  /// In seconds. A fit that runs out of time returns its best weights so far, with their gap.
  double max_time = std::numeric_limits<double>::infinity();

  /// Told the stage and the share of it that is done, on the calling thread, about every 20 ms. If
  /// it returns false the call throws Cancelled; if it throws, the call passes that on. Prediction
  /// is the stage "predict", whose share stays 0.
  std::function<bool(std::string_view stage, double done)> progress;

  /// Given each line of the solver's log, without its end, on the calling thread.
  std::function<void(std::string_view line)> log = nullptr;

  /// Told, on the calling thread, of input that can be used but is probably not what was meant.
  std::function<void(std::string_view warning)> warn = nullptr;

  /// Working memory for prediction, from lindep/model.hpp. It serves one call at a time.
  Scratch* scratch = nullptr;
};

struct LINDEP_API Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled by the progress callback") {}
};

}  // namespace lindep
