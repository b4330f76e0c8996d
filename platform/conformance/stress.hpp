// Calls a function repeatedly, to expose data races or to time it.
#pragma once

#include <array>
#include <ctime>
#include <functional>
#include <future>

#include "platform/console/progress.hpp"

namespace dialgym::host {

// Repeats `function` on several threads, for long enough that they interleave even on one core.
inline void run_concurrently(const std::function<void()>& function) {
  std::array<std::future<void>, 4> threads;
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (const Stopwatch clock; clock.seconds() < 0.1;) function();
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

inline double get_cpu_seconds_since(std::clock_t start) {
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// The mean CPU time of one call of `function`.
double measure_microseconds(const auto& function) {
  for (std::size_t call_count = 1;; call_count *= 2) {
    const std::clock_t start = std::clock();
    for (std::size_t call = 0; call < call_count; ++call) function();
    if (const double seconds = get_cpu_seconds_since(start); seconds > 0.02) {
      return 1e6 * seconds / static_cast<double>(call_count);
    }
  }
}

}  // namespace dialgym::host
