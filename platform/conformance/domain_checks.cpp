#include "domain_checks.hpp"

#include <algorithm>

#include <dialgym/random.hpp>

#include "platform/runtime/env/environment.hpp"
#include "stress.hpp"

namespace dialgym::host {
namespace {

constexpr std::size_t trace_count = 200;

void check_task_ids(const Plugin& domain) {
  for (const TaskEntry& task : list_tasks(domain)) {
    if (std::ranges::count(task.id, '/') != 1 || task.id.starts_with('/') || task.id.ends_with('/')) {
      domain.throw_contract_error(format_text("lists the task id '{}', expected DOMAIN/SETTING", task.id));
    }
  }
}

void check_determinism(const Task& task, const Overrides& options, std::span<const Trace> traces) {
  const Task reopened_task(task.plugin(), task.spec().id, options);
  ProbeEnv reused_env(task);
  for (std::size_t index = 1; index < traces.size(); ++index) {
    const Trace& trace = traces[index];
    const Trace& previous_trace = traces[index - 1];
    ProbeEnv(reopened_task).replay_trace(trace, "in a new environment");
    reused_env.replay_trace(previous_trace, "in a reused environment", 1);
    reused_env.replay_trace(trace, "after an unfinished dialogue", 1);
    ProbeEnv(task).replay_trace(previous_trace, "while another environment was active");
    reused_env.replay_steps(trace, 1, SIZE_MAX, "after another environment was stepped");
  }
}

void check_wasted_turns(const Task& task, std::span<const Trace> traces) {
  const std::int32_t max_turns = task.spec().max_turns;
  ProbeEnv env(task);
  for (const Trace& trace : traces) {
    const Trace wasted = env.record_trace(trace.seed, DG_ACTION_WASTE);
    if (!wasted.steps.back().done || std::ssize(wasted.actions) != max_turns) {
      task.plugin().throw_contract_error(format_text("{} a dialogue after {} wasted turns, and max_turns is {}",
                                                     wasted.steps.back().done ? "ended" : "did not end",
                                                     wasted.actions.size(), max_turns));
    }
    if (std::ssize(trace.actions) + 1 >= max_turns) continue;
    // Observations are not compared, since they may include the turn number.
    env.reset(trace.seed);
    for (std::size_t turn = 0; turn < trace.steps.size(); ++turn) {
      const TimeStep actual = env.step(turn == 0 ? DG_ACTION_WASTE : trace.actions[turn - 1]);
      const TimeStep& expected = trace.steps[turn];
      if (actual.done != expected.done || actual.success != expected.success ||
          (!actual.done && actual.mask != expected.mask)) {
        task.plugin().throw_contract_error(
            format_text("changed the mask or outcome of turn {} after a wasted turn, with seed {}", turn, trace.seed));
      }
    }
  }
}

void replay_traces(Environment& environment, std::span<const Trace> traces) {
  for (const Trace& trace : traces) environment.play(trace.seed, trace.actions);
}

std::string measure_speed(const Task& task, std::span<const Trace> traces) {
  Environment environment(task);
  std::size_t step_count = 0;
  for (const Trace& trace : traces) step_count += trace.actions.size();
  const double microseconds = measure_microseconds([&] { replay_traces(environment, traces); });
  return format_text("{:.3f} µs per step, resets included", microseconds / static_cast<double>(step_count));
}

}  // namespace

void check_domain(const Task& task, const Overrides& options, const CheckReporter& reporter) {
  reporter.run_check("task ids", "Name each task DOMAIN/SETTING.", [&] { check_task_ids(task.plugin()); });
  std::vector<Trace> traces;
  reporter.run_check("shapes", generic_fix, [&] {
    ProbeEnv env(task);
    for (std::size_t index = 0; index < trace_count; ++index) traces.push_back(env.record_trace(derive_seed(1, index)));
  });
  reporter.run_check("values, masks and the turn limit",
                     "Keep observations and rewards finite, allow an action until the end, end by max_turns, and "
                     "return only declared failure causes.",
                     [&] {
                       Environment environment(task);
                       replay_traces(environment, traces);
                     });
  reporter.run_check("determinism",
                     "Initialize all of a dialogue's state in reset, draw random numbers only from its seed, and keep "
                     "no state in the task or in static variables.",
                     [&] { check_determinism(task, options, traces); });
  reporter.run_check("concurrent calls", "Threads share the task: keep scratch buffers in the environment.", [&] {
    run_concurrently([&] {
      ProbeEnv env(task);
      for (const Trace& trace : traces) env.replay_trace(trace, "when threads stepped environments concurrently");
    });
  });
  reporter.run_check("wasted turns",
                     "DG_ACTION_WASTE must cost a turn and count toward the limit, and change nothing else.",
                     [&] { check_wasted_turns(task, traces); });
  check_extensions(task, traces, reporter);
  reporter.run_check("speed", generic_fix, [&] { return measure_speed(task, traces); });
}

}  // namespace dialgym::host
