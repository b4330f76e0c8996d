// The options that `bench` and `tune` share.
#pragma once

#include "commands.hpp"
#include "platform/suites/bench.hpp"

namespace dialgym::host::cli {

inline void add_repeatable_option(CLI::App& command, const char* name, std::vector<std::string>& values,
                                  const char* type, const char* help) {
  command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
}

inline void add_suite_options(CLI::App& command, BenchOptions& options) {
  command.add_option("suite", options.suite_file, "A TOML file")->type_name("FILE")->required();
  command.add_option("--out", options.output_directory, "Each run gets a subdirectory of it")->type_name("DIR");
  command.add_option("--jobs,-j", options.max_parallel, "Runs at a time [every core; on Slurm, no limit]")
      ->check(CLI::Range(1, 100'000));
  command.add_flag("--dry-run", options.dry_run, "Check the suite and list its runs");
  add_seconds_option(command, "--timeout", options.timeout, 0.001, "Time limit for a local run [3600]");
  command.add_option("--executor", options.executor, "Where to run [local]")->check(CLI::IsMember({"local", "slurm"}));
  command.add_option("--partition", options.slurm.partition, "Slurm's partition")->type_name("NAME");
  command.add_option("--time", options.slurm.time, "Slurm's time limit for a run, such as 30 or 2:00:00 [60]")
      ->type_name("TIME");
  command.add_option("--memory,--mem", options.slurm.memory, "Slurm's memory for a run, such as 2G")->type_name("SIZE");
  add_repeatable_option(command, "--sbatch", options.slurm.extra_flags, "FLAG",
                        "Another flag for sbatch, as in --sbatch=--account=lab");
}

inline void validate_suite_options(const BenchOptions& options) {
  const SlurmOptions& slurm = options.slurm;
  if (options.executor != "slurm" &&
      (!(slurm.partition + slurm.time + slurm.memory).empty() || !slurm.extra_flags.empty())) {
    throw BadInput("--partition, --time, --memory and --sbatch need --executor slurm");
  }
}

}  // namespace dialgym::host::cli
