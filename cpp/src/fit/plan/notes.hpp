// The plan in words, which is saved with the model.
#pragma once

#include "fit/options.hpp"
#include "model/fusion.hpp"

namespace lindep {

/// One choice, and its reason.
struct Note {
  static constexpr Index kWholeFit = -1;

  Index view;  ///< For saved outputs, each source is a view.
  std::string text;
};
using Notes = std::vector<Note>;

/// Such as "1 row" or "2 rows".
inline std::string counted(Index n, std::string_view noun) {
  return message(n, " ", noun, n == 1 ? "" : "s");
}

/// The notes on which columns were dropped between three layouts.
void note_dropped_columns(const Layout& given, const Layout& offered, const Layout& kept,
                          bool is_signature, Notes& notes);

/// Lines of text: those of the whole fit, and then each view's under its name.
std::string plan_text(const Part& part, const FittedModel& model, Notes notes);

}  // namespace lindep
