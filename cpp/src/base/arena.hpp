// Scratch space that is taken and given back in the order of a stack. Once it has served some
// requests, it serves the same or smaller ones again without allocating.
#pragma once

#include "base/memory.hpp"

namespace lindep {

class Arena {
  struct Top {
    Index chunk = 0;  // Zero is `first_`.
    Index used = 0;   // Of that chunk.
    Index taken = 0;  // Of all the chunks.
  };

 public:
  Arena() = default;

  /// Uses `first` before it allocates. That must be aligned to 64 bytes, and outlive this.
  explicit Arena(std::span<std::byte> first) : first_(first) {}

  /// Uninitialised, and aligned to a cache line.
  template <class T>
  T* take(Index n) {
    const Index bytes = round_up(n * Index{sizeof(T)}, 64);
    for (; top_.used + bytes > ssize(chunk()); top_ = {top_.chunk + 1, 0, top_.taken}) {
      if (top_.chunk == ssize(chunks_)) chunks_.emplace_back(std::max(bytes, kLeastChunk));
    }
    most_taken_ = std::max(most_taken_, top_.taken += bytes);
    return reinterpret_cast<T*>(chunk().data() + std::exchange(top_.used, top_.used + bytes));
  }

  template <class T>
  T* zeros(Index n) {
    T* values = take<T>(n);
    std::fill_n(values, n, T{});
    return values;
  }

  /// The size of a `first` that would have served every request so far.
  [[nodiscard]] Index most_taken() const { return most_taken_; }

  /// Gives back all that is taken during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), top_(arena.top_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.top_ = top_; }

   private:
    Arena& arena_;
    Top top_;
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
  Top top_;
  Index most_taken_ = 0;
};

}  // namespace lindep
