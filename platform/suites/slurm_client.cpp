#include "slurm_client.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>

#include "platform/console/console.hpp"
#include "platform/runtime/support/text.hpp"
#include "processes.hpp"

namespace dialgym::host::slurm {
namespace {

// These would block sbatch, or redirect the jobs' names, indexes, environment or output.
constexpr std::array<std::string_view, 6> excluded_sbatch_variables{
    "SBATCH_WAIT=", "SBATCH_JOB_NAME=", "SBATCH_ARRAY_INX=", "SBATCH_EXPORT=", "SBATCH_OUTPUT=", "SBATCH_ERROR="};
// These would filter or reformat the queue.
constexpr std::array<std::string_view, 2> excluded_squeue_variables{"SQUEUE_", "SLURM_CLUSTERS="};

std::vector<std::string> split_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(boost::trim_copy(line));
  return lines;
}

bool is_number(std::string_view text) { return parse_number<std::size_t>(text).has_value(); }

bool contains_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.contains(phrase); });
}

std::string format_error(std::string_view program, const CommandResult& result) {
  return format_text("{} failed{}: {}", program, result.failure.empty() ? "" : " (" + result.failure + ')',
                     boost::trim_copy(result.standard_error + result.standard_output));
}

// "ID" and "ID;CLUSTER", or the long form, which a site's wrapper prints if it drops --parsable.
std::vector<JobId> parse_job_ids(const std::string& output) {
  constexpr std::string_view long_prefix = "Submitted batch job ";
  std::vector<JobId> ids;
  for (std::string line : split_lines(output)) {
    const bool is_long = line.starts_with(long_prefix);
    if (is_long) line.erase(0, long_prefix.size());
    const std::string_view separator = is_long ? " on cluster " : ";";
    const std::size_t end = line.find(separator);
    JobId id{line.substr(0, end), end == std::string::npos ? "" : line.substr(end + separator.size())};
    if (is_number(id.number) && !id.cluster.contains(' ')) ids.push_back(std::move(id));
  }
  return ids;
}

// The phrases are those of slurm_strerror and of Slurm's job reason codes.
SubmitStatus classify_error(std::string_view error) {
  if (error.contains("Invalid job array specification")) return SubmitStatus::array_too_large;
  if (contains_any(error, {"GrpSubmitJobs", "MaxSubmitJobsPerAccount", "Resource temporarily unavailable",
                           "Unable to create job record"})) {
    return SubmitStatus::shared_limit;
  }
  if (error.contains("MaxSubmitJob")) return SubmitStatus::user_limit;
  // Every accounting limit gives this sentence, after its reason code if the controller sends one.
  if (error.contains("job submit limit") &&
      !contains_any(error, {"QOSMax", "QOSMin", "QOSGrp", "AssocMax", "AssocGrp"})) {
    return SubmitStatus::user_limit;
  }
  if (contains_any(error, {"Socket timed out", "Unable to contact slurm controller", "Zero Bytes were transmitted"})) {
    return SubmitStatus::connection_error;
  }
  return SubmitStatus::rejected;
}

}  // namespace

std::string get_requested_clusters(const SlurmOptions& options) {
  std::string clusters;
  // In sbatch's order of precedence, lowest first.
  for (const char* name : {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') clusters = value;
  }
  const std::vector<std::string>& flags = options.extra_flags;
  for (std::size_t index = 0; index < flags.size(); ++index) {
    const std::string& flag = flags[index];
    if (flag == "-M" || flag == "--cluster" || flag == "--clusters") {
      if (index + 1 < flags.size()) clusters = flags[++index];
    } else if (flag.starts_with("--cluster=") || flag.starts_with("--clusters=")) {
      clusters = flag.substr(flag.find('=') + 1);
    } else if (flag.starts_with("-M")) {
      clusters = boost::trim_copy(flag.substr(2));
    }
  }
  return clusters;
}

SubmitResult submit(const SlurmOptions& options, const std::vector<std::string>& default_flags,
                    const std::vector<std::string>& required_flags, const std::string& script) {
  std::vector<std::string> arguments = default_flags;
  if (!options.partition.empty()) arguments.push_back("--partition=" + options.partition);
  if (!options.time.empty() || std::getenv("SBATCH_TIMELIMIT") == nullptr) {
    arguments.push_back("--time=" + (options.time.empty() ? "60" : options.time));
  }
  if (!options.memory.empty()) arguments.push_back("--mem=" + options.memory);
  for (const std::string& flag : options.extra_flags) {
    // With --wait, sbatch would report a failed job as a failed submission. The caller waits in any case.
    if (flag != "--wait" && flag != "-W") arguments.push_back(flag);
  }
  arguments.emplace_back("--parsable");
  arguments.append_range(required_flags);
  arguments.push_back(script);

  const CommandResult result = run_command("sbatch", arguments, excluded_sbatch_variables);
  if (result.failure.empty()) {
    write_stderr(result.standard_error);
    return {SubmitStatus::accepted, parse_job_ids(result.standard_output), ""};
  }
  const std::string error = format_error("sbatch", result);
  return {classify_error(error), {}, error};
}

Queue query_queue(const QueueFilter& filter) {
  // --all includes hidden partitions.
  std::vector<std::string> arguments{"--all", "--noheader", "--array", "--format=%F_%K"};
  if (!filter.all_users) arguments.emplace_back("--me");
  if (!filter.job_name.empty()) arguments.push_back("--name=" + filter.job_name);
  if (!filter.clusters.empty()) arguments.push_back("--clusters=" + filter.clusters);
  const CommandResult result = run_command("squeue", arguments, excluded_squeue_variables);
  // A cluster that did not answer must not look like an empty queue, whatever the exit status.
  if (!result.failure.empty() || result.standard_error.contains("slurm_load_jobs error")) {
    throw QueueError(format_error("squeue", result));
  }
  Queue queue;
  for (const std::string& line : split_lines(result.standard_output)) {
    const std::size_t separator = line.find('_');
    // Other lines are notices, or "CLUSTER: NAME".
    if (separator == std::string::npos || !is_number(line.substr(0, separator))) continue;
    queue[line.substr(0, separator)].insert(parse_number<std::size_t>(line.substr(separator + 1)).value_or(0));
  }
  return queue;
}

}  // namespace dialgym::host::slurm
