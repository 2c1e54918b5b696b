#pragma once
#include <cstdio>
#include <cstdlib>
inline double knob(const char* n, double d) {
  const char* v = std::getenv(n);
  return v ? std::atof(v) : d;
}
#define TRACE(...)                               \
  do {                                           \
    static const bool on = knob("TRACE", 0) > 0; \
    if (on) std::fprintf(stderr, __VA_ARGS__);   \
  } while (0)
