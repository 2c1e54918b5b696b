// Scratch space that is taken and given back in the order of a stack. Once it has served some
// requests, it serves the same or smaller ones again without allocating.
#pragma once

#include "base/memory.hpp"

namespace lindep {

class Arena {
 public:
  Arena() = default;

  /// Uses `first` before it allocates. That must be aligned to 64 bytes, and outlive this.
  explicit Arena(std::span<std::byte> first) : first_(first) {}

  /// Uninitialised, and aligned to a cache line.
  template <class T>
  T* take(Index n) {
    const Index bytes = round_up(n * Index{sizeof(T)}, 64);
    for (; top_.used + bytes > ssize(chunk()); top_ = {top_.chunk + 1, 0}) {
      if (top_.chunk == ssize(chunks_)) chunks_.emplace_back(std::max(bytes, kLeastChunk));
    }
    return reinterpret_cast<T*>(chunk().data() + std::exchange(top_.used, top_.used + bytes));
  }

  template <class T>
  T* zeros(Index n) {
    T* values = take<T>(n);
    std::fill_n(values, n, T{});
    return values;
  }

  /// Gives back all that is taken during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena)
        : arena_(arena), chunk_(arena.top_.chunk), used_(arena.top_.used) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.top_ = {chunk_, used_}; }

   private:
    Arena& arena_;
    Index chunk_, used_;
  };

 private:
  static constexpr Index kLeastChunk = 1 << 16;

  struct Chunk {
    explicit Chunk(Index n) : bytes(n), size(n) {}
    Buffer<std::byte> bytes;
    Index size;
  };

  [[nodiscard]] std::span<std::byte> chunk() const {
    if (top_.chunk == 0) return first_;
    return std::span(chunks_[top_.chunk - 1].bytes.data(), chunks_[top_.chunk - 1].size);
  }

  std::span<std::byte> first_;
  std::vector<Chunk> chunks_;
  struct {
    Index chunk = 0;  // Zero is `first_`.
    Index used = 0;
  } top_;
};

}  // namespace lindep
