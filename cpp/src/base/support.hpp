// The few names that every layer uses.
#pragma once

#include <chrono>
#include <iterator>
#include <numeric>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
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

template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Rejects bad input.
template <class... Parts>
void require(bool condition, const Parts&... cause) {
  if (!condition) [[unlikely]] {
    throw std::invalid_argument(message(cause...));
  }
}

/// 0, 1, ..., n - 1.
inline Indices up_to(Index n) {
  Indices all(n);
  std::iota(all.begin(), all.end(), 0);
  return all;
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
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lindep
