// The format's primitives: numbers, flags, arrays and text. docs/model-format.md is the reference.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/support.hpp"

namespace lindep::format {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are");

/// The version that is written. All earlier ones are read.
constexpr std::uint32_t kVersion = 4;

constexpr Index kCountSize = sizeof(std::uint64_t);

template <class T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

/// Rejects bytes that pass the checksum, but are not what a writer could have written.
template <class... Parts>
void expect(bool condition, const Parts&... cause) {
  require(condition, "the model file is not valid: ", cause...);
}

/// Rejects values outside [low, high], and NaN.
inline void expect_within(const auto& values, double low, double high, std::string_view what) {
  for (const double value : values) {
    expect(low <= value && value <= high, what, " of ", value, " is out of range");
  }
}

/// The number of classes, and of the sources in a model or a section.
struct Size {
  Index n_classes;
  Index n_sources;
};

class Writer {
 public:
  template <Number T>
  void number(std::type_identity_t<T> value) {
    array(&value, 1);
  }
  void count(std::size_t n) { number<std::uint64_t>(n); }

  template <class Choice>
  void choice(Choice value) {
    number<std::uint8_t>(static_cast<std::uint8_t>(value));
  }

  template <Number T>
  void array(const T* values, std::size_t n) {
    if (n > 0) bytes.append(reinterpret_cast<const char*>(values), n * sizeof(T));
  }
  template <Number T>
  void array(const std::vector<T>& values) {
    array(values.data(), values.size());
  }

  template <Number T>
  void list(const std::vector<T>& values) {
    count(values.size());
    array(values);
  }

  void text(std::string_view value) {
    count(value.size());
    bytes += value;
  }

  /// Calls `write()`, and puts the count of the bytes that it adds before them.
  void part(Callback<> write) {
    count(0);
    const std::size_t start = bytes.size();
    write();
    const std::uint64_t n = bytes.size() - start;
    std::memcpy(&bytes[start - sizeof(n)], &n, sizeof(n));
  }

  std::string bytes;
};

/// Checks every size against the bytes that are left, so it allocates in proportion to its input.
class Reader {
 public:
  explicit Reader(std::string_view bytes, std::uint32_t version = kVersion)
      : rest_(bytes), version_(version) {}

  [[nodiscard]] bool has(Index n_bytes) const { return n_bytes <= ssize(rest_); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::uint32_t version() const { return version_; }  ///< Of the file's format.

  template <Number T>
  T number() {
    T value;
    std::memcpy(&value, take(1, sizeof(T)), sizeof(T));
    return value;
  }

  /// A 64-bit number from `least` to `most`.
  Index size(Index least, Index most, std::string_view what) {
    const auto n = number<std::uint64_t>();
    expect(std::cmp_less_equal(least, n) && std::cmp_less_equal(n, most), what, " of ", n,
           n < static_cast<std::uint64_t>(least) ? " is too small" : " is too large");
    return static_cast<Index>(n);
  }

  /// The number of items that follow, each of at least `item_size` bytes.
  Index count(Index item_size) {
    const Index left = std::max<Index>(ssize(rest_) - kCountSize, 0);
    return size(0, std::min<Index>(left / item_size, INT32_MAX), "a count");
  }

  /// A flag or an enumerator, up to `last`.
  template <class Choice>
  Choice choice(Choice last, std::string_view what) {
    const int code = number<std::uint8_t>();
    expect(code <= static_cast<int>(last), what, " has the unknown code ", code);
    return static_cast<Choice>(code);
  }

  /// Reads n numbers, into a vector with room for `spare` more.
  template <Number T>
  std::vector<T> array(Index n, Index spare = 0) {
    const char* from = take(n, sizeof(T));
    std::vector<T> values;
    values.reserve(n + spare);
    values.resize(n);
    if (n > 0) std::memcpy(values.data(), from, n * sizeof(T));
    return values;
  }

  /// Reads n numbers, or a count and that many, and refuses any outside [low, high].
  template <Number T = double>
  std::vector<T> within(Index n, double low, double high, std::string_view what) {
    std::vector<T> values = array<T>(n);
    expect_within(values, low, high, what);
    return values;
  }

  template <Number T = double>
  std::vector<T> list(double low, double high, std::string_view what) {
    return within<T>(count(sizeof(T)), low, high, what);
  }

  /// A list of distinct positions, in order.
  Indices ascending(std::string_view what) {
    Indices values = list<std::int32_t>(0, INT32_MAX, what);
    expect(std::ranges::adjacent_find(values, std::greater_equal()) == values.end(), what,
           " is out of order");
    return values;
  }

  std::string text() {
    const Index n = count(1);
    return {take(n, 1), static_cast<std::size_t>(n)};
  }

  /// A reader of just the next field, which is a count of bytes and those bytes.
  Reader part() {
    const auto n = static_cast<std::size_t>(size(0, PTRDIFF_MAX, "a section's size"));
    return Reader({take(n, 1), n}, version_);
  }

  void finish() const { expect(rest_.empty(), rest_.size(), " bytes follow the last field"); }

  /// The next n items, where they lie.
  const char* take(std::size_t n, std::size_t item_size) {
    expect(n <= rest_.size() / item_size, "a field runs past the end");
    const char* first = rest_.data();
    rest_.remove_prefix(n * item_size);
    return first;
  }

 private:
  std::string_view rest_;
  std::uint32_t version_;
};

}  // namespace lindep::format
