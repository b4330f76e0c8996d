#include "suite_options.hpp"

namespace dialgym::host::cli {
namespace {

void execute_bench(const BenchOptions& options) {
  validate_suite_options(options);
  if (!run_bench(options)) throw CLI::RuntimeError(1);
}

}  // namespace

void add_bench(CLI::App& app) {
  auto [command, options] =
      add_command(app, "bench", "Run a suite of runs, skipping those that are finished", execute_bench);
  add_suite_options(command, options);
  add_repeatable_option(command, "--only", options.only, "PATTERN",
                        "Only runs with this in their name, such as aae, 'cr/env*' or seed-1");
  add_repeatable_option(command, "--skip", options.skip, "PATTERN", "Skip runs with this in their name");
}

}  // namespace dialgym::host::cli
