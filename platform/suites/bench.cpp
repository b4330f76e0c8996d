#include "bench.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <thread>

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/console/progress.hpp"
#include "platform/runtime/results/checkpoint.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/results/run_directory.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/parallel.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

enum class RunState : std::uint8_t { not_started, started, done, changed };
constexpr std::array state_names{"to run", "to resume", "done", "changed"};

struct Run {
  std::string name;
  const Cell* cell;
  std::uint64_t seed;
  Split split;
};

// Ordered by seed, so that an interrupted suite has results in every cell.
std::vector<Run> select_runs(const Suite& suite, const BenchOptions& options, const SuiteTarget& target) {
  std::vector<Run> runs;
  for (const std::uint64_t seed : suite.seeds) {
    for (const Cell& cell : suite.cells) {
      runs.emplace_back(target.prefix + make_run_name(cell.directory, seed), &cell, seed, target.split);
    }
  }
  const auto matches_run = [](const std::string& pattern, const Run& run) {
    return matches_glob("*/" + pattern + "/*", '/' + run.name + '/');
  };
  for (const auto* patterns : {&options.only, &options.skip}) {
    for (const std::string& pattern : *patterns) {
      if (std::ranges::any_of(runs, [&](const Run& run) { return matches_run(pattern, run); })) continue;
      throw BadInput("the pattern '{}' matches no run; run names have the form {}", pattern, runs.front().name);
    }
  }
  std::erase_if(runs, [&](const Run& run) {
    const auto matches_this_run = [&](const std::string& pattern) { return matches_run(pattern, run); };
    return (!options.only.empty() && std::ranges::none_of(options.only, matches_this_run)) ||
           std::ranges::any_of(options.skip, matches_this_run);
  });
  if (runs.empty()) throw BadInput("--only and --skip leave no run");
  return runs;
}

RunState get_run_state(const Run& run, const fs::path& directory) {
  const bool is_finished = fs::exists(directory / get_result_name(run.split));
  if (!is_finished && !fs::exists(directory / identity_name)) {
    return fs::exists(directory / checkpoint_name) ? RunState::changed : RunState::not_started;
  }
  RunIdentity requested = run.cell->identity;
  requested.config.seed = run.seed;
  const std::string text =
      read_file(directory / (is_finished ? get_result_name(run.split) : identity_name), 256 * megabyte);
  try {
    const Json saved = parse_json(text, "it");
    const bool has_scores = saved.contains(run.split == Split::test ? "test" : "validation");
    if (!have_same_inputs(parse_identity(saved, "it"), requested) || (is_finished && !has_scores)) {
      return RunState::changed;
    }
  } catch (const BadInput&) {
    return RunState::changed;
  } catch (const Json::exception&) {
    return RunState::changed;
  }
  return is_finished ? RunState::done : RunState::started;
}

// The child processes of a killed bench may still hold their locks.
void wait_until_unlocked(const fs::path& directory) {
  for (const Stopwatch clock; fs::exists(directory) && clock.seconds() < 10;) {
    try {
      const DirectoryLock lock(directory);
      return;
    } catch (const BadInput&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
}

Job make_job(const Run& run, const fs::path& output_directory) {
  const RunConfig& config = run.cell->config;
  Job job{{get_executable_path(), "run", "--resume", "--threads=1", "--out=" + (output_directory / run.name).string()},
          output_directory / run.name / "log.txt",
          output_directory / run.name / get_result_name(run.split)};
  if (run.split == Split::validation) job.command.emplace_back("--no-test");
  const auto add_setting = [&](std::string_view key, const auto& value) {
    job.command.push_back(format_text("--set={}={}", key, value));
  };
  add_setting("task", config.task);
  add_setting("encoder", config.encoder);
  add_setting("policy", config.policy);
  add_setting("seed", run.seed);
  add_setting("train", config.train);
  if (!config.train_on.empty()) {
    add_setting("train_on", config.format_train_on());
    add_setting("train_block", config.train_block);
  }
  add_setting("test", config.test);
  add_setting("eval_every", config.eval_every);
  add_setting("validation", config.validation);
  for (const auto& [key, value] : config.options) add_setting(key, value);
  return job;
}

// The last error messages in a log, each preceded by ": ". They are the run's own or Slurm's, which reports an exceeded
// memory limit in several lines.
std::string read_error_messages(const fs::path& log) {
  constexpr std::string_view prefix = "error: ";
  constexpr std::streamoff tail_size = 65536;
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, static_cast<std::streamoff>(file.tellg()) - tail_size));
  std::string tail(tail_size, '\0');
  tail.resize(static_cast<std::size_t>(file.read(tail.data(), tail_size).gcount()));
  std::string messages;
  for (int count = 0; count < 5 && tail.contains(prefix); ++count) {
    const std::size_t start = tail.rfind(prefix);
    std::string message = tail.substr(start + prefix.size(), 500);
    if (count > 0) message = message.substr(0, message.find('\n'));
    messages.insert(0, ": " + boost::trim_copy(message));
    const std::size_t line_start = tail.rfind('\n', start);
    tail.resize(line_start == std::string::npos ? 0 : line_start);
  }
  return messages;
}

// Returns the number of failed runs.
std::size_t execute_runs(std::span<const Run> runs, std::size_t previously_done_count, const BenchOptions& options,
                         const fs::path& output_directory) {
  std::vector<Job> jobs;
  for (const Run& run : runs) {
    fs::remove(output_directory / run.name / failure_name);
    jobs.push_back(make_job(run, output_directory));
  }
  std::size_t ended_count = previously_done_count;
  std::vector<std::string> failures;
  std::optional<Progress> progress(std::in_place, "runs", previously_done_count + runs.size(), previously_done_count);
  const JobCallback on_job_end = [&](std::size_t index, const std::string& failure) {
    const fs::path directory = output_directory / runs[index].name;
    if (!fs::exists(jobs[index].result)) {
      const std::string cause =
          (failure.empty() ? "ended with no result" : failure) + read_error_messages(jobs[index].log);
      write_atomically(directory / failure_name, cause + '\n');
      failures.push_back(format_text("failed: {}: {}", runs[index].name, cause));
    }
    progress->show(++ended_count, failures.empty() ? "" : format_text("{} failed", failures.size()));
  };
  if (options.executor == "slurm") {
    run_on_slurm(jobs, options.max_parallel, options.slurm, output_directory, on_job_end);
  } else {
    run_locally(jobs, options.max_parallel == 0 ? get_core_count() : options.max_parallel, options.timeout, on_job_end);
  }
  progress.reset();
  for (const std::string& failure : failures) log_message("{}", failure);
  return failures.size();
}

fs::path require_output_directory(const BenchOptions& options) {
  if (options.output_directory.empty()) throw BadInput("--out is required: it names the output directory");
  return fs::absolute(options.output_directory);
}

}  // namespace

void print_run_states(const Suite& suite, const BenchOptions& options, const SuiteTarget& target) {
  for (const Run& run : select_runs(suite, options, target)) {
    const RunState state = options.output_directory.empty() ? RunState::not_started
                                                            : get_run_state(run, options.output_directory / run.name);
    print_text("{:9}  {}\n", state_names.at(std::to_underlying(state)), run.name);
  }
}

SuiteRunner::SuiteRunner(BenchOptions options, const Suite& suite)
    : options_(std::move(options)), output_directory_(require_output_directory(options_)), lock_(output_directory_) {
  // The manifest, the job scripts and the names of the run directories all hold the seeds.
  if (std::ranges::any_of(suite.seeds, may_be_secret) || std::ranges::any_of(suite.tuning_seeds, may_be_secret)) {
    fs::permissions(output_directory_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove);
  }
  wait_for_earlier_jobs(output_directory_);
}

void SuiteRunner::archive_directory(const std::string& name) const {
  const DirectoryLock lock(output_directory_ / name);
  fs::path destination;
  for (int number = 1; destination.empty() || fs::exists(destination); ++number) {
    destination = output_directory_ / ".superseded" / format_text("{}.{}", name, number);
  }
  ensure_directory(destination.parent_path());
  fs::rename(output_directory_ / name, destination);
}

bool SuiteRunner::run_suite(const Suite& suite, const SuiteTarget& target) const {
  const std::vector<Run> runs = select_runs(suite, options_, target);
  std::vector<Run> pending_runs;
  std::size_t changed_count = 0;
  for (const Run& run : runs) {
    if (get_run_state(run, output_directory_ / run.name) == RunState::done) continue;
    wait_until_unlocked(output_directory_ / run.name);
    const RunState state = get_run_state(run, output_directory_ / run.name);
    if (state != RunState::done) pending_runs.push_back(run);
    if (state != RunState::changed) continue;
    archive_directory(run.name);
    ++changed_count;
  }
  if (changed_count > 0) {
    log_message("{} runs have changed; their previous directories were moved to {}", changed_count,
                (options_.output_directory / ".superseded").string());
  }
  ensure_directory(output_directory_ / target.prefix);
  if (target.split == Split::test) write_manifest(suite, output_directory_ / target.prefix);

  const Stopwatch clock;
  const std::size_t previously_done_count = runs.size() - pending_runs.size();
  const std::size_t failed_count =
      pending_runs.empty() ? 0 : execute_runs(pending_runs, previously_done_count, options_, output_directory_);
  print_text("{} runs: {} done before, {} done in {:.1f} s, {} failed\n", runs.size(), previously_done_count,
             pending_runs.size() - failed_count, clock.seconds(), failed_count);
  return failed_count == 0;
}

bool run_bench(const BenchOptions& options) {
  const Suite suite = read_suite(options.suite_file, SuiteCommand::bench);
  if (options.dry_run) {
    print_run_states(suite, options, {});
    return true;
  }
  select_runs(suite, options, {});  // An invalid pattern must fail before the output directory is created.
  return SuiteRunner(options, suite).run_suite(suite, {});
}

}  // namespace dialgym::host
