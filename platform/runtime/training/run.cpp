#include "run.hpp"

#include <algorithm>

#include "evaluation.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/results/run_directory.hpp"
#include "platform/runtime/results/transcript.hpp"
#include "platform/runtime/support/stopwatch.hpp"
#include "trainer.hpp"

namespace dialgym::host {
namespace {

constexpr double min_checkpoint_seconds = 5;
// The interval between checkpoints grows with their cost, or a growing state would make a run's time quadratic.
constexpr double checkpoint_interval_factor = 20;

void run_training(Trainer& trainer, std::size_t total, const std::optional<RunDirectory>& directory,
                  const RunControl& control) {
  const auto report_progress = [&] {
    if (control.listener != nullptr) control.listener->on_training(trainer.records(), total);
  };
  double interval = control.checkpoint_seconds.value_or(min_checkpoint_seconds);
  Stopwatch since_checkpoint;
  report_progress();
  while (!trainer.is_finished()) {
    trainer.run_iteration();
    report_progress();
    if (!directory || trainer.is_finished() || since_checkpoint.seconds() < interval) continue;
    const Stopwatch writing;
    directory->save_checkpoint(trainer.make_checkpoint());
    interval = control.checkpoint_seconds.value_or(
        std::max(min_checkpoint_seconds, checkpoint_interval_factor * writing.seconds()));
    since_checkpoint = {};
  }
  if (directory) directory->save_checkpoint(trainer.make_checkpoint());
}

void write_requested_transcript(const DialogueSystem& system, std::uint64_t run_seed, const TestResult& test,
                                const RunControl& control) {
  if (control.transcript.empty()) return;
  write_transcript(control.transcript, system.task(), system.agent().plugin().id(), run_seed, test.actions,
                   control.threads);
}

TestResult score_system(const DialogueSystem& system, std::uint64_t run_seed, Split split, std::size_t count,
                        const RunControl& control) {
  const Stopwatch stopwatch;
  const CpuStopwatch cpu_stopwatch;
  const auto records = evaluate_policy(system, run_seed, split, count, control.threads, control.listener);
  const double cpu_seconds = cpu_stopwatch.seconds();
  TestResult scores = make_test_result(system.task().spec(), records, stopwatch.seconds());
  scores.cpu_seconds = cpu_seconds;
  return scores;
}

}  // namespace

TestResult run_test(const DialogueSystem& system, std::uint64_t run_seed, std::size_t count,
                    const RunControl& control) {
  if (!control.transcript.empty()) check_transcript_path(control.transcript, system.task());
  TestResult test = score_system(system, run_seed, Split::test, count, control);
  write_requested_transcript(system, run_seed, test, control);
  return test;
}

RunResult run_experiment(Registry& registry, const RunConfig& config, const RunControl& control, Split split) {
  DialogueSystem system(registry, config);
  Trainer trainer(system, control.threads, control.listener);
  RunResult result{system.make_identity()};
  std::optional<RunDirectory> directory;
  if (!control.out.empty()) directory.emplace(control.out, result.identity);
  // The transcript may be in that directory.
  if (!control.transcript.empty()) check_transcript_path(control.transcript, system.task());
  if (directory) {
    directory->claim(control.resume);
    if (std::optional<RunResult> stored = split == Split::test ? directory->load_result() : std::nullopt) {
      write_requested_transcript(system, config.seed, stored->test, control);
      return *std::move(stored);
    }
    if (const std::optional<Checkpoint> checkpoint = directory->load_checkpoint()) trainer.restore(*checkpoint);
  }
  run_training(trainer, system.config().train, directory, control);
  result.train = trainer.make_result();
  result.test = split == Split::test ? run_test(system, config.seed, system.config().test, control)
                                     : score_system(system, config.seed, split, config.validation, control);
  if (directory) directory->save_result(result, split);
  return result;
}

}  // namespace dialgym::host
