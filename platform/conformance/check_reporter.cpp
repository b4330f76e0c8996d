#include "check_reporter.hpp"

#include "platform/console/console.hpp"

namespace dialgym::host {

void CheckReporter::write_text(std::string_view text) const {
  const std::string escaped = escape_control_characters(text, "\n\t");
  std::fwrite(escaped.data(), 1, escaped.size(), stream_);
  std::fflush(stream_);
}

void CheckReporter::begin_check(std::string_view name) const { write_text(format_text("  {:36}", name)); }

void CheckReporter::report_failure(std::string_view message, std::string_view fix) const {
  write_text(format_text("FAILED\n    Error: {}\n    Fix: {}\n", message, fix));
}

}  // namespace dialgym::host
