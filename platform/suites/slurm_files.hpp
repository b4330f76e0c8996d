// The files that the Slurm executor writes: its state, and the job script.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "processes.hpp"

namespace dialgym::host::slurm {

// The executor's files in the output directory. They exist for as long as jobs may be in the queue.
class StateFiles {
 public:
  explicit StateFiles(std::filesystem::path output_directory) : output_directory_(std::move(output_directory)) {}

  std::filesystem::path get_script_path() const { return output_directory_ / ".slurm-jobs.sh"; }
  // Writes the script that runs `jobs`: by task index if `is_array`, and otherwise the only one.
  void write_script(std::span<const Job> jobs, bool is_array) const;
  // Slurm writes its time-limit and out-of-memory messages to the job's output file, whose name can vary only by the
  // task's index. This makes each such file a link to the job's log, and returns the value for sbatch's --output.
  // `first_job` is the index of jobs[0] among all jobs.
  std::string link_logs(std::span<const Job> jobs, std::size_t first_job, bool is_array) const;

  // The values of --clusters under which jobs may be queued.
  std::set<std::string> read_clusters() const;
  void add_clusters(const std::string& value) const;

  void remove_all() const;

 private:
  std::filesystem::path get_directory() const { return output_directory_ / ".slurm-jobs"; }

  std::filesystem::path output_directory_;
};

}  // namespace dialgym::host::slurm
