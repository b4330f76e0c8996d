#include "processes.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <memory>

#include <boost/asio/io_context.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>

#include <dialgym/error.hpp>

namespace dialgym::host {
namespace {

namespace asio = boost::asio;
namespace process = boost::process::v2;
using boost::system::error_code;

// A Boost.Process initializer, which runs in the child before exec.
struct KillOnParentExit {
  error_code on_exec_setup(auto&&... /*launch*/) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    return {};
  }

  pid_t parent = getpid();
};

std::vector<std::string> copy_environment(std::span<const std::string_view> excluded_prefixes) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (std::ranges::none_of(excluded_prefixes,
                             [&](std::string_view prefix) { return variable.starts_with(prefix); })) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

std::vector<std::string> make_job_environment() {
  auto prefixes = single_thread_variables;
  for (std::string_view& prefix : prefixes) prefix = prefix.substr(0, prefix.find('=') + 1);
  std::vector<std::string> variables = copy_environment(prefixes);
  for (const std::string_view variable : single_thread_variables) variables.emplace_back(variable);
  return variables;
}

std::string describe_exit_status(int status) {
  if (WIFSIGNALED(status)) return format_text("ended by a signal ({})", strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : format_text("exit status {}", WEXITSTATUS(status));
}

class ProcessPool {
 public:
  ProcessPool(std::span<const Job> jobs, double timeout, const JobCallback& on_job_end)
      : jobs_(jobs), timeout_(timeout), on_job_end_(&on_job_end) {}

  void run(std::size_t max_parallel) {
    for (std::size_t slot = 0; slot < max_parallel; ++slot) start_next_job();
    context_.run();
  }

 private:
  struct Child {
    process::process handle;
    asio::steady_timer deadline;
    bool exited = false, timed_out = false;
  };

  void start_next_job() {
    if (next_index_ == jobs_.size()) return;
    const std::size_t index = next_index_++;
    const Job& job = jobs_[index];
    std::filesystem::create_directories(job.log.parent_path());
    const std::unique_ptr<FILE, decltype([](FILE* file) { std::fclose(file); })> log(std::fopen(job.log.c_str(), "we"));
    if (!log) throw std::system_error(errno, std::generic_category(), "cannot write " + job.log.string());
    const auto child = std::make_shared<Child>(
        process::process(context_, job.command.front(), std::vector(job.command.begin() + 1, job.command.end()),
                         process::process_stdio{nullptr, nullptr, log.get()},
                         process::process_environment(environment_), KillOnParentExit{}),
        asio::steady_timer(context_, std::chrono::milliseconds(static_cast<std::int64_t>(timeout_ * 1000))));
    child->deadline.async_wait([child](error_code /*cancelled*/) {
      child->timed_out = !child->exited;
      if (child->timed_out) kill(child->handle.id(), SIGKILL);
    });
    child->handle.async_wait([this, child, index](error_code error, int /*code*/) {
      child->exited = true;
      child->deadline.cancel();
      start_next_job();
      (*on_job_end_)(index, child->timed_out ? format_text("not finished within --timeout, {} s", timeout_)
                            : error          ? error.message()
                                             : describe_exit_status(child->handle.native_exit_code()));
    });
  }

  std::span<const Job> jobs_;
  double timeout_;
  const JobCallback* on_job_end_;
  std::vector<std::string> environment_ = make_job_environment();
  std::size_t next_index_ = 0;
  asio::io_context context_;
};

}  // namespace

void run_locally(std::span<const Job> jobs, std::size_t max_parallel, double timeout, const JobCallback& on_job_end) {
  ProcessPool(jobs, timeout, on_job_end).run(max_parallel);
}

CommandResult run_command(const std::string& program, const std::vector<std::string>& arguments,
                          std::span<const std::string_view> excluded_prefixes) {
  const process::filesystem::path path =
      program.starts_with('/') ? program : process::environment::find_executable(program);
  if (path.empty()) throw BadInput("{} is not on PATH", program);
  asio::io_context context;
  asio::readable_pipe output_pipe(context);
  asio::readable_pipe error_pipe(context);
  std::vector<std::string> environment = copy_environment(excluded_prefixes);
  process::process child(context, path, arguments, process::process_stdio{nullptr, output_pipe, error_pipe},
                         process::process_environment(environment), KillOnParentExit{});
  CommandResult result;
  const auto ignore_end_of_file = [](error_code /*error*/, std::size_t /*size*/) {};
  asio::async_read(output_pipe, asio::dynamic_buffer(result.standard_output), ignore_end_of_file);
  asio::async_read(error_pipe, asio::dynamic_buffer(result.standard_error), ignore_end_of_file);
  context.run();
  child.wait();
  result.failure = describe_exit_status(child.native_exit_code());
  return result;
}

}  // namespace dialgym::host
