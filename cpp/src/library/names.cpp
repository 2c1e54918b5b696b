// From names and texts to a row's columns and numbers.
#include "library/names.hpp"

#include <chrono>
#include <cmath>
#include <locale>
#include <sstream>

#include "lindep/names.hpp"
#include "model/levels/spelling.hpp"

namespace lindep {
namespace {

// Reads a text from left to right. What is not there reads as NaN, which the arithmetic passes on.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_digit() const { return !at_end() && '0' <= rest_[0] && rest_[0] <= '9'; }

  bool skip(char mark) {
    const bool is_there = rest_.starts_with(mark);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  /// Exactly so many digits, which make a number up to `most`.
  double field(int n_digits, double most) {
    double value = 0;
    for (int i = 0; i < n_digits; ++i) value = 10 * value + digit();
    return value <= most ? value : NAN;
  }

  double field_after(char mark, double most) { return skip(mark) ? field(2, most) : NAN; }

  /// The value of any point and the digits after it.
  double fraction() {
    if (!skip('.')) return 0;
    double value = digit();
    double scale = 10;
    for (; at_digit(); scale *= 10) value = 10 * value + digit();
    return value / scale;
  }

  /// The number in front of a unit's letter. If the next number has another unit, this is zero.
  double amount(char unit) {
    Scanner ahead = *this;
    double value = ahead.digit();
    while (ahead.at_digit()) value = 10 * value + ahead.digit();
    value += ahead.fraction();
    if (!ahead.skip(unit)) return 0;
    *this = ahead;
    return value;
  }

 private:
  double digit() {
    if (!at_digit()) return NAN;
    const int value = rest_[0] - '0';
    rest_.remove_prefix(1);
    return value;
  }

  std::string_view rest_;
};

double days_since_1970(Scanner& in) {
  const double year = in.field(4, 9999);
  const double month = in.field_after('-', 12);
  const double day = in.field_after('-', 31);
  if (std::isnan(year + month + day)) return NAN;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  return date.ok() ? static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count())
                   : NAN;
}

double hours_and_minutes(Scanner& in) {
  const double hours = in.field(2, 23);
  return 3600 * hours + 60 * in.field_after(':', 59);
}

// YYYY-MM-DD[Thh:mm[:ss[.fff]][Z | +hh:mm | -hh:mm]], where a space may stand for the T.
double date_seconds(Scanner& in) {
  double seconds = 86'400 * days_since_1970(in);
  if (!in.skip('T') && !in.skip(' ')) return seconds;
  seconds += hours_and_minutes(in);
  double fraction = 0;
  if (in.skip(':')) {
    seconds += in.field(2, 59);
    fraction = in.fraction();
  }
  const int zone = in.skip('Z') ? 0 : in.skip('+') ? 1 : in.skip('-') ? -1 : 0;
  return seconds - (zone != 0 ? zone * hours_and_minutes(in) : 0) + fraction;
}

// [-]P[[-]nD][T[nH][nM][nS]], as pandas puts the sign on the days. Months and years have no fixed
// length.
double duration_seconds(Scanner& in) {
  const double sign = in.skip('-') ? -1 : 1;
  if (!in.skip('P') || in.at_end()) return NAN;
  const double day = in.skip('-') ? -86'400 : 86'400;
  double seconds = day * in.amount('D');
  if (!in.skip('T')) return sign * seconds;
  if (in.at_end()) return NAN;
  for (const auto& [unit, length] : {std::pair('H', 3600), std::pair('M', 60), std::pair('S', 1)})
    seconds += length * in.amount(unit);
  return sign * seconds;
}

double time_seconds(Time kind, std::string_view text) {
  Scanner in(text);
  const double seconds = kind == Time::date ? date_seconds(in) : duration_seconds(in);
  return in.at_end() ? seconds : NAN;
}

// With a point for the decimal mark, whatever the program's locale.
double plain_number(std::string_view text) {
  std::istringstream in{std::string(text)};
  in.imbue(std::locale::classic());
  double value = 0;
  return in >> value && in.eof() ? value : NAN;
}

}  // namespace

std::int32_t find_name(std::span<const std::string> names, std::string_view name,
                       std::string_view what) {
  const auto at = std::find(names.begin(), names.end(), name);
  require(at != names.end(), "no ", what, " is named '", name, "'",
          names.empty() ? ": the model was fitted without names" : "");
  require(std::find(at + 1, names.end(), name) == names.end(), "more than one ", what,
          " is named '", name, "'");
  return static_cast<std::int32_t>(at - names.begin());
}

std::int32_t find_column(const Names& names, std::string_view name) {
  return find_name(names.inputs, name, "column");
}

double level_code(const Names& names, std::int32_t column, std::string_view level) {
  const auto entry = names.levels.find(column);
  require(entry != names.levels.end(), "column ", column, " is not categorical");
  const auto& levels = entry->second;
  auto at = std::lower_bound(levels.begin(), levels.end(), level);
  if (at == levels.end() || *at != level) {
    const std::string usual = usual_spelling(level);
    at =
        std::ranges::find_if(levels, [&](const auto& own) { return own == level || own == usual; });
  }
  return at != levels.end() ? static_cast<double>(at - levels.begin()) : NAN;
}

double to_number(const Names& names, std::int32_t column, std::string_view text) {
  if (names.levels.contains(column)) return level_code(names, column, text);
  if (text.empty()) return NAN;
  const auto time = names.times.find(column);
  const bool is_plain = time == names.times.end();
  const double number = is_plain ? plain_number(text) : time_seconds(time->second, text);
  const char* needed = is_plain                     ? "a number"
                       : time->second == Time::date ? "a date such as 2024-01-31T09:30:00Z"
                                                    : "a duration such as P2DT3H";
  require(std::isfinite(number), "column ", column, " needs ", needed, ", but got '", text, "'");
  return number;
}

}  // namespace lindep
