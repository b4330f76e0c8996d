// Child processes. Each is killed when this process exits.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dialgym::host {

// Set in the environment of every run, so that N jobs use N cores.
inline constexpr std::array<std::string_view, 3> single_thread_variables{"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1",
                                                                         "OPENBLAS_NUM_THREADS=1"};

struct Job {
  std::vector<std::string> command;  // The program's path, then its arguments.
  std::filesystem::path log;         // Receives its stderr.
  std::filesystem::path result;      // Exists once it has succeeded.
};

// Receives the index of a job that has ended, and a description of its failure, which is empty after a success.
using JobCallback = std::function<void(std::size_t, const std::string&)>;

// Runs `jobs` in order, `max_parallel` at a time, and kills any that takes longer than `timeout` seconds.
void run_locally(std::span<const Job> jobs, std::size_t max_parallel, double timeout, const JobCallback& on_job_end);

struct CommandResult {
  std::string failure;  // The exit status or signal; empty for exit status 0.
  std::string standard_output, standard_error;
};

// Runs a program, given by name or absolute path, without the environment variables whose NAME=VALUE starts with one of
// `excluded_prefixes`. Throws BadInput if the program is not found.
CommandResult run_command(const std::string& program, const std::vector<std::string>& arguments,
                          std::span<const std::string_view> excluded_prefixes);

}  // namespace dialgym::host
