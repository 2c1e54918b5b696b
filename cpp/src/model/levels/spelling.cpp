#include "model/levels/spelling.hpp"

#include <algorithm>
#include <array>

namespace lindep {
namespace {

struct Substitute {
  std::string_view letters;  // In UTF-8.
  char plain;
};

constexpr std::array kSubstitutes{
    Substitute{" \t\n\v\f\r\x1c\x1d\x1e\x1f\xc2\x85\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005"
               "\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000",
               ' '},
    Substitute{"\u2018\u2019", '\''}, Substitute{"\u201c\u201d", '"'}, Substitute{"\u2013", '-'}};

std::string with_plain_marks(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
    std::string_view letter = text.substr(0, size);
    for (const Substitute& each : kSubstitutes) {
      if (each.letters.find(letter) != std::string_view::npos) letter = {&each.plain, 1};
    }
    if (letter != " " || (!plain.empty() && plain.back() != ' ')) plain += letter;
    text.remove_prefix(size);
  }
  if (plain.ends_with(' ')) plain.pop_back();
  return plain;
}

}  // namespace

std::string usual_spelling(std::string_view text) {
  std::string plain = with_plain_marks(text);
  for (const std::string_view truth : {"True", "False"}) {
    if (std::ranges::equal(plain, truth, [](char a, char b) { return (a | 0x20) == (b | 0x20); }))
      return std::string(truth);
  }
  const std::size_t start = plain.starts_with('-') ? 1 : 0;
  const std::size_t point = plain.find_first_not_of("0123456789", start);
  if (start < point && point < plain.size() - 1 && plain[point] == '.' &&
      plain.find_first_not_of('0', point + 1) == std::string::npos)
    plain.resize(point);
  return plain;
}

}  // namespace lindep
