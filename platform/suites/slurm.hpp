// Runs jobs as Slurm job arrays. It needs sbatch, squeue and an output directory that the nodes share.
#pragma once

#include "processes.hpp"
#include "slurm_client.hpp"

namespace dialgym::host {

// With `max_parallel` = 0, Slurm decides how many jobs run at a time. The jobs continue if this process exits.
void run_on_slurm(std::span<const Job> jobs, std::size_t max_parallel, const SlurmOptions& options,
                  const std::filesystem::path& output_directory, const JobCallback& on_job_end);

// Returns once Slurm holds no job that an earlier command submitted for `output_directory`.
void wait_for_earlier_jobs(const std::filesystem::path& output_directory);

}  // namespace dialgym::host
