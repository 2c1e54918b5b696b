#include "base/team.hpp"

#include <cfenv>
#include <cmath>
#include <utility>

namespace lindep {
namespace {

constexpr int kMaxThreads = 1024;  // Callers keep scratch space for each thread.
constexpr double kPollSeconds = 0.02;
// Work that ends within this time of max_time is kept, so a small fit always has its certificate.
constexpr double kGraceSeconds = 0.4;
constexpr double kParallelOperations = 1e5;

struct Overdue : std::exception {};

}  // namespace

Team::Team(Control control, Arena* scratch)
    : control_(std::move(control)),
      size_(std::min(control_.n_threads, kMaxThreads)),
      first_arena_(scratch != nullptr ? scratch : &own_arena_) {
  require(size_ >= 1, "n_threads must be at least 1, not ", size_);
  require(control_.max_time >= 0, "max_time must not be negative, but is ", control_.max_time);
}

Team::~Team() {
  if (threads_.empty()) return;
  task_ = nullptr;
  ++generation_;
  wake();
  for (std::thread& thread : threads_) thread.join();
}

void Team::run(Index n_tasks, double operations, const Task& task) {
  if (size_ == 1 || n_tasks < 2 || operations < kParallelOperations) {
    for (Index i = 0; i < n_tasks; ++i) {
      task(i, 0);
      if (operations >= kParallelOperations * static_cast<double>(n_tasks)) poll();
    }
    poll();
    return;
  }
  while (ssize(threads_) + 1 < std::min<Index>(size_, n_tasks)) {
    arenas_.push_back(std::make_unique<Arena>());
    // Every thread must round as the caller does. On Windows a new one does not inherit that.
    std::fenv_t rounding{};
    std::fegetenv(&rounding);
    const auto worker = static_cast<int>(threads_.size()) + 1;
    threads_.emplace_back([this, rounding, worker, seen = generation_.load()] {
      std::fesetenv(&rounding);
      serve(worker, seen);
    });
  }
  task_ = &task;
  n_tasks_ = n_tasks;
  next_task_ = 0;
  busy_ = threads_.size();
  ++generation_;
  wake();
  work(0);
  await([&] { return busy_ == 0; });
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

// A solver's loops follow each other within microseconds, and waking a sleeper takes fifty.
// Yielding rather than spinning leaves the core to any other process that wants it. An atomic's own
// wait would be shorter, but MinGW's can miss its signal.
void Team::await(const auto& is_ready) {
  for (const Stopwatch waited; waited.seconds() < 2e-3; std::this_thread::yield()) {
    if (is_ready()) return;
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, is_ready);
}

void Team::wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

void Team::work(int worker) {
  try {
    for (Index i = next_task_++; i < n_tasks_ && !failed_; i = next_task_++) {
      (*task_)(i, worker);
      if (worker == 0) poll();
    }
  } catch (...) {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void Team::serve(int worker, unsigned seen) {
  for (;; ++seen) {
    await([&] { return generation_ != seen; });
    if (task_ == nullptr) return;
    work(worker);
    if (--busy_ == 0) wake();
  }
}

void Team::announce(std::string_view stage, double done) {
  if (stage != stage_) next_poll_ = 0;
  stage_ = stage;
  done_ = std::clamp(done, 0.0, 1.0);
  poll();
}

bool Team::attempt(const Callback<>& work) {
  if (deadline_ == 0)
    deadline_ = std::max(control_.max_time + kGraceSeconds, seconds() + kGraceSeconds / 4);
  attempting_ = true;
  try {
    work();
  } catch (const Overdue&) {
    attempting_ = false;
  } catch (...) {
    attempting_ = false;
    throw;
  }
  return std::exchange(attempting_, false);
}

void Team::poll() {
  if (attempting_ && std::isfinite(deadline_) && seconds() > deadline_) throw Overdue();
  if (!control_.progress || clock_.seconds() < next_poll_) return;
  if (!control_.progress(stage_, done_)) throw Cancelled();
  next_poll_ = clock_.seconds() + kPollSeconds;
}

}  // namespace lindep
