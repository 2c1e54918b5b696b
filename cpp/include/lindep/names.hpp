// What a model's classes and inputs are called. Names are saved with it, and change no score.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lindep/export.h"

namespace lindep {

/// All text is UTF-8.
using Label = std::variant<std::int64_t, std::uint64_t, double, bool, std::string>;

/// For people to read: "7", "0.5", "true", or the text itself.
LINDEP_API std::string to_string(const Label& label);

/// A named set of features. Views may overlap. In a model of over 2^24 inputs that reads few of
/// them, they list only the columns that are read.
struct View {
  std::string name;
  std::vector<std::int32_t> columns;
};

/// The levels of each categorical column, strictly ascending. A level's code is its position. A
/// blend's column of labels has the classes instead, in their own order.
using Levels = std::map<std::int32_t, std::vector<std::string>>;

/// A column of dates holds the seconds since 1970-01-01 00:00 UTC, and one of durations seconds.
enum class Time : std::uint8_t { date, duration };

/// All but `labels` may be empty.
struct Names {
  std::vector<Label> labels;  ///< One per class: distinct, and all of one type.
  /// One per feature (LFDM), classifier (LCDM, a blend) or member (the default model).
  std::vector<std::string> sources;
  std::vector<View> views;  ///< If there are any, they cover every feature that is read.
  Levels levels = {};       ///< By the column of the input.
  /// One per column. A combiner's is its source's name, or "source: class" if that has several.
  std::vector<std::string> inputs = {};
  std::map<std::int32_t, Time> times = {};  ///< By the column of the input.
};

/// The position of a column. Throws std::invalid_argument unless exactly one has that name.
LINDEP_API std::int32_t find_column(const Names& names, std::string_view name);

/// The number to put in a categorical column for a level, whose accents must be composed (NFC). It
/// is NaN, which marks a missing value, for a level that the fit did not see. Throws
/// std::invalid_argument if the column has no levels.
LINDEP_API double level_code(const Names& names, std::int32_t column, std::string_view level);

/// The number to put in any column for a text: a level, a date such as "2024-01-31T09:30:00+01:00",
/// a duration such as "P2DT3H", or a number. An empty text is missing. Throws std::invalid_argument
/// if the text does not suit the column.
LINDEP_API double to_number(const Names& names, std::int32_t column, std::string_view text);

}  // namespace lindep
