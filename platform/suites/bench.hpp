// Runs a suite, with one process for each run.
#pragma once

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/files.hpp"
#include "slurm.hpp"
#include "suite.hpp"

namespace dialgym::host {

struct BenchOptions {
  std::filesystem::path suite_file, output_directory;
  std::vector<std::string> only, skip;  // Patterns for whole parts of a run's name.
  std::size_t max_parallel = 0;         // 0 for every core, or for no limit on Slurm.
  double timeout = 3600;
  bool dry_run = false;
  std::string executor = "local";
  SlurmOptions slurm;
};

// Where a suite's runs go, and on which dialogues they are scored.
struct SuiteTarget {
  std::string prefix{};  // Empty, or a subdirectory of the output directory with a trailing '/'.
  Split split = Split::test;
};

// For --dry-run.
void print_run_states(const Suite& suite, const BenchOptions& options, const SuiteTarget& target);

// Locks the output directory for its own lifetime.
class SuiteRunner {
 public:
  // Waits for the Slurm jobs of an earlier command. The directory is private if a seed of `suite` may be secret.
  SuiteRunner(BenchOptions options, const Suite& suite);

  const std::filesystem::path& output_directory() const { return output_directory_; }
  // Executes the runs that are not finished, and prints a summary. Returns false if a run failed.
  bool run_suite(const Suite& suite, const SuiteTarget& target) const;
  // Moves a subdirectory to .superseded, which `report` skips as it does every hidden directory.
  void archive_directory(const std::string& name) const;

 private:
  BenchOptions options_;
  std::filesystem::path output_directory_;
  DirectoryLock lock_;
};

// `dialgym bench`. Returns false if a run failed.
bool run_bench(const BenchOptions& options);

}  // namespace dialgym::host
