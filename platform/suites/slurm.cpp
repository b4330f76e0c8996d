// An array is identified by squeue, as the new job id under the output directory's job name. What sbatch prints is only
// a hint, since --quiet suppresses it and sites add notices to it. A site's limits are found by halving rejected
// arrays.
#include "slurm.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <thread>

#include <dialgym/error.hpp>

#include "platform/console/console.hpp"
#include "platform/runtime/support/checksum.hpp"
#include "slurm_files.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using slurm::StateFiles;
using slurm::SubmitStatus;

constexpr std::size_t max_queued_jobs = 1000;  // Under Slurm's default MaxArraySize.
constexpr int max_missing_polls = 3;           // A job without a result has failed after this many polls that lack it.
constexpr auto listing_timeout = 20s;          // For a submitted array to appear in squeue, which some sites cache.
constexpr auto startup_timeout = 30s;          // For squeue to answer before any job is submitted.
constexpr auto outage_timeout = 30min;         // For the controller to answer after that.
constexpr auto empty_queue_timeout = 10s;      // For a submit limit to clear when no job counts toward it.
constexpr auto submit_limit_timeout = 24h;     // For other jobs to make room under a submit limit.

// Sleeps for growing intervals, to limit the load on the controller.
class Backoff {
 public:
  void sleep() {
    std::this_thread::sleep_for(interval_);
    interval_ = std::min<std::chrono::milliseconds>(interval_ * 11 / 10, 15s);
  }

  void shorten_interval() { interval_ = std::max(interval_ / 2, 500ms); }

 private:
  std::chrono::milliseconds interval_ = 500ms;
};

std::string make_job_name(const fs::path& output_directory) {
  return "dialgym-" + compute_sha256(fs::canonical(output_directory).string()).substr(0, 12);
}

std::string format_cancel_command(const std::string& job_name, const std::string& clusters) {
  return format_text("scancel {}--name={}", clusters.empty() ? "" : "--clusters=" + clusters + ' ', job_name);
}

// Opening the directory first makes an NFS client drop a cached "no such file".
bool is_file_present(const fs::path& file) {
  std::error_code ignored;
  const fs::directory_iterator revalidate(file.parent_path(), ignored);
  return fs::exists(file, ignored);
}

std::size_t count_tasks(const slurm::Queue& queue) {
  std::size_t count = 0;
  for (const auto& [id, indexes] : queue) count += indexes.size();
  return count;
}

slurm::Queue query_queue_with_retry(const slurm::QueueFilter& filter, Clock::duration timeout) {
  const auto deadline = Clock::now() + timeout;
  for (Backoff backoff;; backoff.sleep()) {
    try {
      return slurm::query_queue(filter);
    } catch (const slurm::QueueError&) {
      if (Clock::now() > deadline) throw;
    }
  }
}

struct JobArray {
  std::size_t first_job;                     // The index in `jobs` of task 0.
  std::map<std::size_t, int> missing_polls;  // For each unfinished task, the consecutive polls that lacked it.
  std::vector<slurm::JobId> candidate_ids;
  slurm::JobId id;  // `cluster` is the value for squeue's --clusters.
  bool is_identified = false;
  Clock::time_point submit_time = Clock::now();
};

class SlurmExecutor {
 public:
  SlurmExecutor(std::span<const Job> jobs, std::size_t max_parallel, SlurmOptions options,
                const fs::path& output_directory, JobCallback on_job_end)
      : jobs_(jobs),
        max_parallel_(max_parallel),
        options_(std::move(options)),
        on_job_end_(std::move(on_job_end)),
        files_(output_directory),
        job_name_(make_job_name(output_directory)),
        clusters_(slurm::get_requested_clusters(options_)),
        // Tasks of an array need %a in the name of their output file, which a backslash in the path turns off.
        use_arrays_(!output_directory.string().contains('\\')) {}

  void run() {
    // Without Slurm, this fails before anything is written.
    for (const auto& [id, indexes] : query_queue_with_retry({clusters_, job_name_}, startup_timeout)) {
      known_ids_.insert(id);
    }
    log_message("Slurm jobs continue if this command is stopped; `{}` cancels them.",
                format_cancel_command(job_name_, clusters_));
    files_.add_clusters(clusters_);
    while (next_job_ < jobs_.size() || !arrays_.empty()) {
      if (submit_next_array()) {
        backoff_.shorten_interval();
      } else {
        backoff_.sleep();
      }
      poll_queue();
    }
    files_.remove_all();
  }

 private:
  std::size_t count_queued_jobs() const {
    std::size_t count = 0;
    for (const JobArray& array : arrays_) count += array.missing_polls.size();
    return count;
  }

  // Returns whether an array was submitted.
  bool submit_next_array() {
    // Only one array at a time may be unidentified.
    if (next_job_ == jobs_.size() || (!arrays_.empty() && !arrays_.back().is_identified)) return false;
    const std::size_t queued_count = count_queued_jobs();
    if (queued_count > 0 && queued_count == queued_count_at_rejection_) return false;
    for (;;) {
      const std::size_t size = use_arrays_ ? std::min({array_size_, max_array_size_, jobs_.size() - next_job_}) : 1;
      // Slurm throttles each array separately, so concurrent arrays must fit within max_parallel together.
      const std::size_t capacity = max_parallel_ == 0 ? max_queued_jobs : std::min(max_parallel_, max_queued_jobs);
      if (queued_count > 0 && queued_count + size > capacity) return false;

      const slurm::SubmitResult result = submit_array(size);
      const bool is_connection_error = result.status == SubmitStatus::connection_error;
      if (result.status == SubmitStatus::accepted || (is_connection_error && is_unknown_array_queued())) {
        add_array(size, result.candidate_ids);
        return true;
      }
      if (result.status == SubmitStatus::array_too_large && use_arrays_) {
        use_arrays_ = size > 1;  // MaxArraySize=0 disables arrays.
        max_array_size_ = std::max(size / 2, 1UZ);
      } else if (size > 1 && !is_connection_error) {
        array_size_ = size / 2;  // Whatever the message, since a site's submit plugin has its own wording.
      } else {
        queued_count_at_rejection_ = is_connection_error ? 0 : queued_count;
        if (queued_count == 0) require_retry_possible(result);
        return false;
      }
    }
  }

  slurm::SubmitResult submit_array(std::size_t size) const {
    const std::span jobs = jobs_.subspan(next_job_, size);
    const std::vector<std::string> default_flags{"--cpus-per-task=1", "--export=ALL", "--open-mode=append",
                                                 "--output=" + files_.link_logs(jobs, next_job_, use_arrays_)};
    std::vector<std::string> required_flags{"--job-name=" + job_name_};
    if (use_arrays_) {
      required_flags.push_back(
          format_text("--array=0-{}{}", size - 1, max_parallel_ == 0 ? "" : format_text("%{}", max_parallel_)));
    }
    files_.write_script(jobs, use_arrays_);
    return slurm::submit(options_, default_flags, required_flags, files_.get_script_path());
  }

  bool is_unknown_array_queued() {
    backoff_.sleep();
    return std::ranges::any_of(query_queue_with_retry({clusters_, job_name_}, outage_timeout),
                               [&](const auto& entry) { return !known_ids_.contains(entry.first); });
  }

  void add_array(std::size_t size, const std::vector<slurm::JobId>& candidate_ids) {
    JobArray array{next_job_, {}, candidate_ids, {candidate_ids.empty() ? "" : candidate_ids.back().number, clusters_}};
    for (std::size_t index = 0; index < size; ++index) array.missing_polls[index] = 0;
    arrays_.push_back(std::move(array));
    next_job_ += size;
    array_size_ = 2 * size;
    queued_count_at_rejection_ = 0;
    first_rejection_time_.reset();
  }

  // Called when sbatch fails while none of this command's jobs is queued. Throws unless waiting can help.
  void require_retry_possible(const slurm::SubmitResult& result) {
    const auto now = Clock::now();
    const bool is_first_rejection = !first_rejection_time_;
    if (!first_rejection_time_) first_rejection_time_ = last_other_job_time_ = now;
    const auto elapsed = now - *first_rejection_time_;
    const bool is_limit = result.status == SubmitStatus::user_limit || result.status == SubmitStatus::shared_limit;
    bool can_retry = result.status == SubmitStatus::connection_error && elapsed < outage_timeout;
    if (is_limit) {
      slurm::Queue others =
          query_queue_with_retry({clusters_, "", result.status == SubmitStatus::shared_limit}, outage_timeout);
      // The job in which this command runs cannot end before it.
      for (const char* name : {"SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID"}) {
        if (const char* id = std::getenv(name)) others.erase(id);
      }
      if (!others.empty()) last_other_job_time_ = Clock::now();
      can_retry = now - last_other_job_time_ < empty_queue_timeout && elapsed < submit_limit_timeout;
    }
    if (can_retry) {
      if (is_first_rejection) log_message("Waiting to submit again, because {}", result.error);
      return;
    }
    if (result.status != SubmitStatus::connection_error) files_.remove_all();
    throw std::runtime_error(format_text("cannot submit {}, with {} runs remaining: {}",
                                         is_limit ? "even one job under Slurm's submit limit" : "a job",
                                         jobs_.size() - next_job_, result.error));
  }

  // One squeue call for each value of --clusters in a poll.
  const slurm::Queue& get_queue(const std::string& clusters) {
    if (!queue_cache_.contains(clusters)) queue_cache_.emplace(clusters, slurm::query_queue({clusters, job_name_}));
    return queue_cache_.at(clusters);
  }

  void set_array_id(JobArray& array, const slurm::JobId& id) {
    array.id = id;
    array.is_identified = true;
    known_ids_.insert(id.number);
    files_.add_clusters(id.cluster);
  }

  void identify_array(JobArray& array) {
    const slurm::Queue& queue = get_queue(clusters_);
    for (const slurm::JobId& id : array.candidate_ids) {
      if (queue.contains(id.number) && !known_ids_.contains(id.number)) {
        set_array_id(array, {id.number, id.cluster.empty() || clusters_.empty() ? clusters_ : id.cluster});
        return;
      }
    }
    for (const auto& [number, indexes] : queue) {
      if (known_ids_.contains(number)) continue;
      set_array_id(array, {number, clusters_});
      return;
    }
    // A site's wrapper may have chosen another cluster.
    for (const slurm::JobId& id : array.candidate_ids) {
      if (!id.cluster.empty() && get_queue(id.cluster).contains(id.number)) {
        set_array_id(array, id);
        return;
      }
    }
  }

  void poll_queue() {
    queue_cache_.clear();
    try {
      for (JobArray& array : arrays_) {
        if (!array.is_identified) identify_array(array);
        get_queue(array.id.cluster);
      }
      first_error_time_.reset();
    } catch (const slurm::QueueError& error) {
      if (!first_error_time_) {
        log_message("Retrying for {} minutes, because {}", outage_timeout.count(), error.what());
        first_error_time_ = Clock::now();
      }
      if (Clock::now() - *first_error_time_ > outage_timeout) {
        throw std::runtime_error(
            format_text("{}; the submitted jobs continue, and the same command waits for them", error.what()));
      }
    }
    for (JobArray& array : arrays_) report_ended_tasks(array);
    std::erase_if(arrays_, [](const JobArray& array) { return array.missing_polls.empty(); });
  }

  // While squeue fails, only a result shows that a task has ended.
  void report_ended_tasks(JobArray& array) {
    const bool is_queue_known = !first_error_time_;
    const std::set<std::size_t>* queued_tasks = nullptr;
    if (is_queue_known && array.is_identified) {
      const slurm::Queue& queue = get_queue(array.id.cluster);
      if (const auto found = queue.find(array.id.number); found != queue.end()) queued_tasks = &found->second;
    }
    std::vector<std::size_t> ended_tasks;
    for (auto& [task, missing_polls] : array.missing_polls) {
      const Job& job = jobs_[array.first_job + task];
      if (queued_tasks != nullptr && queued_tasks->contains(task)) {
        missing_polls = 0;
      } else if (is_file_present(job.result)) {
        on_job_end_(array.first_job + task, "");
        ended_tasks.push_back(task);
      } else if (is_queue_known && ++missing_polls >= max_missing_polls &&
                 (array.is_identified || Clock::now() - array.submit_time > listing_timeout)) {
        const std::string id = array.id.number.empty() ? ""
                               : use_arrays_           ? format_text("{}_{} ", array.id.number, task)
                                                       : array.id.number + ' ';
        on_job_end_(array.first_job + task, format_text("Slurm's job {}ended without a result", id));
        ended_tasks.push_back(task);
      }
    }
    for (const std::size_t task : ended_tasks) array.missing_polls.erase(task);
  }

  std::span<const Job> jobs_;
  std::size_t max_parallel_;
  SlurmOptions options_;
  JobCallback on_job_end_;
  StateFiles files_;
  std::string job_name_, clusters_;
  Backoff backoff_;

  std::size_t next_job_ = 0;
  std::vector<JobArray> arrays_;  // Those with unfinished tasks.
  std::set<std::string> known_ids_;
  std::map<std::string, slurm::Queue> queue_cache_;
  std::optional<Clock::time_point> first_error_time_;  // Of squeue, while it fails.

  bool use_arrays_;
  std::size_t max_array_size_ = max_queued_jobs;
  std::size_t array_size_ = max_queued_jobs;   // Halved after a rejection, and doubled after a submission.
  std::size_t queued_count_at_rejection_ = 0;  // The next submission waits until one of these jobs has ended.
  std::optional<Clock::time_point> first_rejection_time_;
  Clock::time_point last_other_job_time_;
};

}  // namespace

void run_on_slurm(std::span<const Job> jobs, std::size_t max_parallel, const SlurmOptions& options,
                  const fs::path& output_directory, const JobCallback& on_job_end) {
  SlurmExecutor(jobs, max_parallel, options, output_directory, on_job_end).run();
}

void wait_for_earlier_jobs(const fs::path& output_directory) {
  const StateFiles files(output_directory);
  if (!fs::exists(files.get_script_path())) return;
  const std::string job_name = make_job_name(output_directory);
  std::set<std::string> cluster_values = files.read_clusters();
  if (cluster_values.empty()) cluster_values.insert(slurm::get_requested_clusters({}));
  for (const std::string& clusters : cluster_values) {
    const slurm::QueueFilter filter{clusters, job_name, true};  // A group may share the directory.
    std::size_t task_count = 0;
    try {
      task_count = count_tasks(query_queue_with_retry(filter, startup_timeout));
    } catch (const std::exception& error) {
      throw BadInput("Slurm jobs may be running in {}, and {}; if none is, delete {}", output_directory.string(),
                     error.what(), files.get_script_path().string());
    }
    if (task_count == 0) continue;
    log_message("Waiting for {} Slurm jobs of an earlier command; `{}` cancels them.", task_count,
                format_cancel_command(job_name, clusters));
    for (Backoff backoff; !query_queue_with_retry(filter, outage_timeout).empty();) backoff.sleep();
  }
  files.remove_all();
}

}  // namespace dialgym::host
