// The few names that every layer uses.
#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "lindep/matrix.hpp"

namespace lindep {

using Vector = std::vector<double>;
using Indices = std::vector<std::int32_t>;
using Values = std::span<const double>;
using Positions = std::span<const std::int32_t>;
using std::ssize;

constexpr Index ceil_div(Index n, Index d) { return (n + d - 1) / d; }
constexpr Index round_up(Index n, Index multiple) { return ceil_div(n, multiple) * multiple; }
constexpr double square(double x) { return x * x; }

/// Prediction keeps one row of posteriors on the stack.
constexpr Index kMaxClasses = 4096;

/// Lines of class scores are padded to whole vectors. The padding is finite and means nothing.
constexpr Index line_width(Index n_classes) { return round_up(n_classes, 4); }

/// The base of a class with virtual methods.
class Interface {
 public:
  Interface() = default;
  virtual ~Interface() = default;

 protected:
  Interface(const Interface&) = default;
  Interface& operator=(const Interface&) = default;
};

/// Text or a number, as part of a message. Formatting is out of line, so a check costs little code.
class MessagePart {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  MessagePart(std::string_view text) : value_(text) {}
  MessagePart(const std::string& text) : value_(std::string_view(text)) {}
  MessagePart(const char* text) : value_(std::string_view(text)) {}
  MessagePart(double number) : value_(number) {}
  MessagePart(std::signed_integral auto number) : value_(std::int64_t{number}) {}
  MessagePart(std::unsigned_integral auto number) : value_(std::uint64_t{number}) {}
  // NOLINTEND(google-explicit-constructor)

  static std::string join(std::initializer_list<MessagePart> parts);
  [[noreturn, gnu::cold]] static void refuse(std::initializer_list<MessagePart> parts);

 private:
  std::variant<std::string_view, std::int64_t, std::uint64_t, double> value_;
};

template <class... Parts>
std::string message(const Parts&... parts) {
  return MessagePart::join({parts...});
}

/// With this many digits after the point.
std::string fixed_point(double number, int digits);

/// Rejects bad input, by throwing std::invalid_argument.
template <class... Parts>
void require(bool condition, const Parts&... cause) {
  if (!condition) [[unlikely]] {
    MessagePart::refuse({cause...});
  }
}

/// A reference to something callable, which unlike std::function never allocates.
template <class... Arguments>
class Callback {
 public:
  template <std::invocable<Arguments...> Function>
  Callback(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* at, Arguments... arguments) {
          (*static_cast<const Function*>(at))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

/// 0, 1, ..., n - 1.
inline Indices up_to(Index n) {
  Indices all(n);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Where a value is among ascending ones, or -1.
inline std::int32_t index_of(Index value, Positions ascending) {
  const auto at = std::lower_bound(ascending.begin(), ascending.end(), value);
  return at != ascending.end() && *at == value ? static_cast<std::int32_t>(at - ascending.begin())
                                               : -1;
}

/// Where some values are among ascending ones, without those that are not there.
inline Indices indices_among(Indices values, Positions ascending) {
  for (std::int32_t& value : values) value = index_of(value, ascending);
  std::erase(values, -1);
  return values;
}

/// Some values without those of a subsequence.
inline Indices without(Positions values, Positions some) {
  Indices rest;
  for (auto next = some.begin(); const std::int32_t value : values)
    next != some.end() && *next == value ? void(++next) : rest.push_back(value);
  return rest;
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// `values[positions]`.
template <class T>
std::vector<T> gather(const std::vector<T>& values, Positions positions) {
  std::vector<T> picked(positions.size());
  for (Index i = 0; i < ssize(positions); ++i) picked[i] = values[positions[i]];
  return picked;
}

/// `values[positions] = from`.
template <class T>
void scatter(const std::vector<T>& from, Positions positions, std::vector<T>& values) {
  for (Index i = 0; i < ssize(positions); ++i) values[positions[i]] = from[i];
}

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return now() - start_; }

 private:
  static double now();
  double start_ = now();
};

/// Adds the time that it lives to a total.
class Timed {
 public:
  explicit Timed(double& seconds) : seconds_(seconds) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { seconds_ += clock_.seconds(); }

 private:
  double& seconds_;
  Stopwatch clock_;
};

}  // namespace lindep
