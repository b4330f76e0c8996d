// A worker writes one line with the number of plugins, then its report, and encodes its CheckStatus in its exit status.
#include "supervisor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/process/process.hpp>
#include <boost/process/stdio.hpp>

#include <dialgym/error.hpp>

#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host {
namespace {

// Added to a CheckStatus, to distinguish it from the status of a plugin that calls exit.
constexpr int exit_status_offset = 80;

constexpr std::string_view debugging_hint = "To locate it, run `gdb --args dialgym check PLUGIN --in-process`.";

class Worker {
 public:
  explicit Worker(const std::vector<std::string>& arguments)
      : process_(context_, get_executable_path().c_str(), arguments,
                 boost::process::process_stdio{nullptr, pipe_, {}}) {}

  // Copies the output to stdout until the worker ends.
  CheckStatus relay_output(double timeout) {
    std::array<char, 4096> buffer{};
    for (bool is_open = true; is_open;) {
      bool has_output = false;
      pipe_.async_read_some(boost::asio::buffer(buffer), [&](boost::system::error_code error, std::size_t count) {
        has_output = true;
        is_open = !error;
        print_output({buffer.data(), count});
      });
      context_.restart();
      context_.run_for(std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(timeout)));
      if (!has_output) {
        process_.terminate();
        return report_failure(format_text("the plugin timed out: no output for {} s", timeout),
                              "Check for an infinite loop or a deadlock. If the plugin is only slow, raise --timeout.");
      }
    }
    process_.wait();
    return decode_exit_status(process_.native_exit_code());
  }

  // 0 if the worker ended before it loaded the library.
  std::size_t plugin_count() const { return parse_number<std::size_t>(first_line_).value_or(0); }

 private:
  void print_output(std::string_view text) {
    for (; !is_loaded_ && !text.empty(); text.remove_prefix(1)) {
      is_loaded_ = text.front() == '\n';
      if (!is_loaded_) first_line_ += text.front();
    }
    if (!text.empty()) is_in_check_ = !text.ends_with('\n');
    print_text("{}", text);
    std::fflush(stdout);
  }

  CheckStatus decode_exit_status(int status) const {
    if (WIFSIGNALED(status)) {
      return report_failure(
          format_text("the plugin crashed: {}", strsignal(WTERMSIG(status))),
          "Check for an invalid pointer or index, a failed assertion, or an exception that crosses the ABI.");
    }
    const int code = WEXITSTATUS(status) - exit_status_offset;
    if (code >= 0 && code <= std::to_underlying(CheckStatus::bad_input)) return static_cast<CheckStatus>(code);
    return report_failure(format_text("the plugin called exit with status {}", WEXITSTATUS(status)),
                          "Never call exit: throw, or in C return a status.");
  }

  CheckStatus report_failure(std::string_view message, std::string_view fix) const {
    const CheckReporter reporter(stdout);
    if (!is_in_check_) reporter.begin_check(is_loaded_ ? "clean-up" : "loading the library");
    reporter.report_failure(message, format_text("{}\n    {}", fix, debugging_hint));
    return CheckStatus::failed;
  }

  boost::asio::io_context context_;
  boost::asio::readable_pipe pipe_{context_};
  boost::process::process process_;
  std::string first_line_;
  bool is_loaded_ = false;
  bool is_in_check_ = false;
};

CheckStatus check_plugin(const CheckRequest& request, std::size_t index, std::FILE* channel) {
  try {
    PluginChecker checker(request);
    CheckReporter(channel).write_text(format_text("{}\n", checker.plugin_count()));
    return checker.check_plugin(index, CheckReporter(channel));
  } catch (const BadInput& error) {
    log_message("error: {}", error.what());
    return CheckStatus::bad_input;
  } catch (const std::exception& error) {
    log_message("error: {}", error.what());
    return CheckStatus::failed;
  }
}

}  // namespace

CheckStatus supervise_workers(const std::vector<std::string>& arguments, double timeout) {
  CheckStatus worst_status = CheckStatus::passed;
  for (std::size_t index = 0, count = 1; index < count; ++index) {
    std::vector<std::string> worker_arguments = arguments;
    worker_arguments.push_back(format_text("--worker={}", index));
    Worker worker(worker_arguments);
    worst_status = std::max(worst_status, worker.relay_output(timeout));
    count = std::max(count, worker.plugin_count());
  }
  return worst_status;
}

int run_worker(const CheckRequest& request, std::size_t plugin_index) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The supervisor reports crashes, so main's signal handlers are removed.
  for (const int signal_number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(signal_number, SIG_DFL);
  // What the plugin prints goes to stderr. The channel stays open until the process ends, destructors included.
  std::FILE* channel = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
  if (channel == nullptr || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot redirect the worker's stdout");
  }
  return exit_status_offset + std::to_underlying(check_plugin(request, plugin_index, channel));
}

}  // namespace dialgym::host
