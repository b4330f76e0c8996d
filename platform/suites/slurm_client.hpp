// Calls sbatch and squeue, and parses their output.
#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace dialgym::host {

// Passed to sbatch unchanged. Empty means 60 minutes for `time`, and the cluster's default for the others.
struct SlurmOptions {
  std::string partition, time, memory;
  std::vector<std::string> extra_flags;
};

namespace slurm {

// The value of sbatch's --clusters, from the flags or the environment. Empty means the local cluster.
std::string get_requested_clusters(const SlurmOptions& options);

struct JobId {
  std::string number, cluster;
};

enum class SubmitStatus {
  accepted,
  array_too_large,   // MaxArraySize or max_array_tasks.
  user_limit,        // A limit on the number of this user's queued jobs.
  shared_limit,      // A limit that other users' jobs count toward.
  connection_error,  // The controller may have accepted the job nevertheless.
  rejected,
};

struct SubmitResult {
  SubmitStatus status;
  std::vector<JobId> candidate_ids;  // Each line of stdout in the form of a job id; a site's notice may be one too.
  std::string error;
};

// `default_flags` precede the user's flags, and `required_flags` follow and so override them.
SubmitResult submit(const SlurmOptions& options, const std::vector<std::string>& default_flags,
                    const std::vector<std::string>& required_flags, const std::string& script);

struct QueueFilter {
  std::string clusters;  // Empty for the local cluster.
  std::string job_name;  // Empty for any name.
  bool all_users = false;
};

// The indexes of the pending and running tasks, by the array's job id. A job that is not an array has index 0.
using Queue = std::map<std::string, std::set<std::size_t>>;

struct QueueError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws QueueError if squeue fails, and BadInput if it is not on PATH.
Queue query_queue(const QueueFilter& filter);

}  // namespace slurm
}  // namespace dialgym::host
