#include "base/memory.hpp"

#include "lindep/options.hpp"

namespace lindep {
namespace {

constexpr double kMiB = 0x1p20;
constexpr double kGiB = 0x1p30;

}  // namespace

void require_memory(double bytes, std::string_view work, std::string_view remedy) {
  if (bytes < 64 * kMiB) return;  // Reading the limits would cost more than such work.
  if (const double available = platform::available_bytes(); bytes > available) {
    throw TooLarge(message(work, " needs about ", fixed_point(bytes / kGiB, 2),
                           " GiB of memory, but this process can have only ",
                           fixed_point(available / kGiB, 2), " GiB more. ", remedy));
  }
}

void* allocate_pages(std::size_t bytes) {
  void* data = platform::allocate(bytes);
  if (data == nullptr) throw std::bad_alloc();
  return data;
}

}  // namespace lindep
