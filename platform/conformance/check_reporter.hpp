// The output of `dialgym check`: a line for each check, and for a failure its error and a suggested fix.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace dialgym::host {

inline constexpr const char* generic_fix = "Correct the cause that the error message names.";

// A contract violation with a more specific fix than that of its check.
class ConformanceError : public std::runtime_error {
 public:
  ConformanceError(const std::string& message, const char* fix) : std::runtime_error(message), fix_(fix) {}
  const char* fix() const { return fix_; }

 private:
  const char* fix_;
};

// Ends a plugin's checks, since later ones would fail for the same cause.
struct CheckFailed : std::exception {};

class CheckReporter {
 public:
  explicit CheckReporter(std::FILE* stream) : stream_(stream) {}

  // `check` throws if the plugin fails, and may return the text to print in place of "ok".
  void run_check(std::string_view name, std::string_view fix, const auto& check) const {
    begin_check(name);
    try {
      if constexpr (std::is_void_v<decltype(check())>) {
        check();
        write_text("ok\n");
      } else {
        write_text(check() + '\n');
      }
      return;
    } catch (const ConformanceError& error) {
      report_failure(error.what(), error.fix());
    } catch (const std::exception& error) {
      report_failure(error.what(), fix);
    }
    throw CheckFailed();
  }

  // These flush the stream, so that the output shows in which check a crash occurred.
  void write_text(std::string_view text) const;
  void begin_check(std::string_view name) const;
  void report_failure(std::string_view message, std::string_view fix) const;

 private:
  std::FILE* stream_;
};

}  // namespace dialgym::host
