#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "platform/runtime/support/stopwatch.hpp"

namespace indicators {
class ProgressBar;
}

namespace dialgym::host {

// On stderr: a bar on a terminal, a plain line every few seconds in a log. Brief work shows nothing.
class Progress {
 public:
  // `initial_count` items were done before now, and do not count toward the rate.
  Progress(std::string label, std::size_t total, std::size_t initial_count = 0);
  ~Progress();

  // Whether show would print now; cheap, so ask before making a note.
  bool due() const { return clock_.seconds() >= next_; }
  void show(std::size_t done, std::string_view note = {});

 private:
  std::string label_;
  std::size_t total_, initial_count_;
  bool on_terminal_;
  double next_;
  Stopwatch clock_;
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace dialgym::host
