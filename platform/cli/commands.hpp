// Each command adds itself to the command line. It reports an error by throwing: BadInput exits with 2, any other
// exception with 1, and CLI::RuntimeError with its own status and no message.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <dialgym/error.hpp>

#include "platform/runtime/results/config.hpp"

namespace dialgym::host::cli {

void add_bench(CLI::App& app);
void add_check(CLI::App& app);
void add_data(CLI::App& app);
void add_describe(CLI::App& app);
void add_doctor(CLI::App& app);
void add_eval(CLI::App& app);
void add_generate(CLI::App& app);
void add_inspect(CLI::App& app);
void add_keys(CLI::App& app);
void add_list(CLI::App& app);
void add_new(CLI::App& app);
void add_play(CLI::App& app);
void add_replay(CLI::App& app);
void add_report(CLI::App& app);
void add_run(CLI::App& app);
void add_serve(CLI::App& app);
void add_tune(CLI::App& app);
void add_verify(CLI::App& app);

// Adds a command that calls `action` with its arguments. Returns both, for the caller to add options to.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const std::string& name, const std::string& help,
                                             void (*action)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  return {*app.add_subcommand(name, help)->callback([=] { action(*arguments); }), *arguments};
}

inline void add_set_option(CLI::App& command, std::vector<std::string>& assignments, const std::string& help) {
  command.add_option("--set", assignments, help)->type_name("KEY=VALUE")->allow_extra_args(false);
}

inline void add_threads_option(CLI::App& command, std::size_t& threads) {
  command.add_option("--threads", threads, "Threads for training and evaluation; the result is the same [every core]")
      ->check(CLI::Range(1, 1024));
}

// CLI11's own ranges let NaN through.
void add_seconds_option(CLI::App& command, const std::string& name, auto& seconds, double minimum,
                        const std::string& help) {
  const auto store = [name, minimum, &seconds](const double& value) {
    const bool is_in_range = value >= minimum && value <= 1e9;
    if (!is_in_range) throw BadInput("{} must be a number of seconds from {} to 1e9", name, minimum);
    seconds = value;
  };
  command.add_option_function<double>(name, store, help)->type_name("SECONDS");
}

// For commands whose --set takes the task's options alone.
inline Overrides parse_task_options(const std::vector<std::string>& assignments) {
  RunConfig config;
  for (const std::string& assignment : assignments) {
    if (!assignment.starts_with("task.")) throw BadInput("--set takes task.KEY=VALUE here, not '{}'", assignment);
    config.set(assignment);
  }
  return config.options;
}

}  // namespace dialgym::host::cli
