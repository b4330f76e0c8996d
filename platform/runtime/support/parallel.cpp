#include "parallel.hpp"

#include <pthread.h>
#include <sched.h>

#include <mutex>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#ifdef DIALGYM_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace dialgym::host {
namespace {

// oneTBB is not instrumented, so ThreadSanitizer must be told that a loop's body runs between its start and its end.
#ifdef DIALGYM_THREAD_SANITIZER
void annotate_release(char& event) { __tsan_release(&event); }
void annotate_acquire(char& event) { __tsan_acquire(&event); }
#else
void annotate_release(char& /*event*/) {}
void annotate_acquire(char& /*event*/) {}
#endif

// oneTBB's workers do not survive a fork, and one of them may have held a lock. Only a new child writes this.
bool is_pool_inherited = false;

void install_fork_handler() {
  static std::once_flag flag;
  std::call_once(flag, pthread_atfork, nullptr, nullptr, +[] { is_pool_inherited = true; });
}

}  // namespace

std::size_t get_core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void parallel_for(std::size_t count, std::size_t thread_count, const std::function<void(std::size_t index)>& body) {
  parallel_for_ranges(count, 1, thread_count, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) body(index);
  });
}

void parallel_for_ranges(std::size_t count, std::size_t grain_size, std::size_t thread_count,
                         const std::function<void(std::size_t begin, std::size_t end)>& body) {
  if (count <= grain_size || thread_count == 1 || is_pool_inherited) return body(0, count);
  install_fork_handler();
  char start_event = 0;
  char end_event = 0;
  const auto run_loop = [&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain_size), [&](const auto& range) {
      annotate_acquire(start_event);
      body(range.begin(), range.end());
      annotate_release(end_event);
    });
  };
  annotate_release(start_event);
  if (thread_count == 0 || thread_count >= get_core_count()) {
    run_loop();
  } else {
    tbb::task_arena(static_cast<int>(thread_count)).execute(run_loop);
  }
  annotate_acquire(end_event);
}

}  // namespace dialgym::host
