// Large allocations: the check before them, and storage that is not zeroed first.
#pragma once

#include <memory>
#include <string_view>

#include "base/support.hpp"
#include "platform/platform.hpp"

namespace lindep {

/// Throws TooLarge if `bytes` more would pass the machine's, the cgroup's or the process's limit.
void require_memory(double bytes, std::string_view work, std::string_view remedy);

void* allocate_pages(std::size_t bytes);

/// Uninitialised, aligned to a cache line, and on huge pages where the system has them.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) : data_(static_cast<T*>(allocate_pages(size * sizeof(T)))) {}

  [[nodiscard]] T* data() const { return data_.get(); }
  T& operator[](Index i) const { return data_.get()[i]; }

 private:
  struct Free {
    void operator()(T* data) const { platform::release(data); }
  };
  std::unique_ptr<T, Free> data_;
};

}  // namespace lindep
