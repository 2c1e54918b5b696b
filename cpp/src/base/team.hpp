// The threads, the clock and the progress callback of one call into the library.
//
// Threads start at the first parallel loop and end with the team, so none is alive across a fork.
// Callers cut their work into tasks by its size alone, which makes every result independent of the
// number of threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <string_view>
#include <thread>

#include "base/arena.hpp"
#include "lindep/control.hpp"

namespace lindep {

class Team {
 public:
  using Task = Callback<Index, int>;  ///< Given the task's number and the worker's.

  /// `scratch` is the calling thread's arena, if it has one.
  explicit Team(Control control = {}, Arena* scratch = nullptr);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Arena& arena(int worker) {
    return worker == 0 ? *first_arena_ : *arenas_[worker - 1];
  }
  [[nodiscard]] double seconds() const { return clock_.seconds(); }
  [[nodiscard]] bool out_of_time() const { return seconds() + reserved_ >= control_.max_time; }
  [[nodiscard]] bool logs() const { return static_cast<bool>(control_.log); }
  void log(std::string_view line) const { control_.log(line); }
  [[nodiscard]] bool warns() const { return static_cast<bool>(control_.warn); }
  void warn(std::string_view warning) const {
    if (warns()) control_.warn(warning);
  }

  /// The seconds until this share of max_time has passed.
  [[nodiscard]] double seconds_left(double share = 1) const {
    return std::max(share * control_.max_time - seconds(), 0.0);
  }

  /// For a team that does a part of this one's work in `max_time`, and keeps its stages, its log
  /// and its warnings to itself.
  [[nodiscard]] Control part(double max_time) {
    return {size_, max_time, [this](std::string_view, double) { return poll(), true; }};
  }

  /// Runs every task once, in order of start. `operations` is a rough cost of the whole loop: a
  /// cheap one stays on this thread. The first exception is rethrown here.
  void run(Index n_tasks, double operations, const Task& task);

  /// Calls `body(begin, end, worker)` on consecutive ranges of `block` items.
  template <class Body>
  void run_blocks(Index n, Index block, double operations, const Body& body) {
    run(ceil_div(n, block), operations, [&](Index task, int worker) {
      body(task * block, std::min(n, (task + 1) * block), worker);
    });
  }

  /// Makes `out_of_time` true this much sooner, to leave time for winding up.
  void reserve(double seconds) { reserved_ = seconds; }

  /// Runs work that may be dropped. Shortly after max_time, its next `poll` unwinds it, and this
  /// returns false.
  bool attempt(const Callback<>& work);

  /// Notes how far the work is. `stage` must be a literal.
  void announce(std::string_view stage, double done);

  /// Calls the progress callback if it is due, and throws Cancelled if that says so. Only for
  /// worker 0.
  void poll();

 private:
  void await(const auto& is_ready);
  void wake();
  void work(int worker);
  void serve(int worker, unsigned seen);

  Control control_;
  int size_;
  Stopwatch clock_;
  double next_poll_ = 0;
  double reserved_ = 0;
  double deadline_ = 0;  // For attempts, and set by the first.
  bool attempting_ = false;
  std::string_view stage_;
  double done_ = 0;

  Arena own_arena_;
  Arena* first_arena_;
  std::vector<std::unique_ptr<Arena>> arenas_;  // One for each of the threads.
  std::vector<std::thread> threads_;
  const Task* task_ = nullptr;  // Null tells the threads to leave.
  Index n_tasks_ = 0;
  std::atomic<Index> next_task_ = 0;
  std::atomic<unsigned> generation_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace lindep
