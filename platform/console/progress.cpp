#include "progress.hpp"

#include <unistd.h>

#include <cstdint>
#include <iostream>

#include <indicators/progress_bar.hpp>

#include "console.hpp"

namespace dialgym::host {
namespace {

constexpr double bar_period = 0.1;
constexpr double first_line = 1;
constexpr double line_period = 5;

}  // namespace

Progress::Progress(std::string label, std::size_t total, std::size_t initial_count)
    : label_(std::move(label)),
      total_(total),
      initial_count_(initial_count),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_(on_terminal_ ? bar_period : first_line) {}

Progress::~Progress() {
  if (bar_) std::cerr << "\r\33[K" << std::flush;
}

void Progress::show(std::size_t done, std::string_view note) {
  if (!due()) return;
  const double elapsed = clock_.seconds();
  next_ = elapsed + (on_terminal_ ? bar_period : line_period);
  std::string text = format_text("{}/{}", done, total_);
  if (done > initial_count_) {
    const double remaining = elapsed * static_cast<double>(total_ - done) / static_cast<double>(done - initial_count_);
    text +=
        remaining < 100 ? format_text(", {:.0f} s left", remaining) : format_text(", {:.0f} min left", remaining / 60);
  }
  if (!note.empty()) text += format_text(", {}", note);
  if (!on_terminal_) {
    log_message("{}: {}", label_, text);
  } else if (done < total_) {  // A full bar would end its line, and stay.
    namespace option = indicators::option;
    if (!bar_) {
      bar_ = std::make_unique<indicators::ProgressBar>(option::BarWidth{20}, option::PrefixText{label_ + " "},
                                                       option::MaxProgress{total_}, option::Stream{std::cerr});
    }
    bar_->set_option(option::PostfixText{text});
    bar_->set_progress(done);
  }
}

}  // namespace dialgym::host
