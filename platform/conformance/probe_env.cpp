#include "probe_env.hpp"

#include <dialgym/abi/expert.h>
#include <dialgym/policy.hpp>

#include "guarded_buffer.hpp"

namespace dialgym::host {

void Trace::check_step(std::size_t turn, const TimeStep& actual, std::string_view context) const {
  const TimeStep& expected = steps[turn];
  if (actual == expected) return;
  const char* field = actual.observation != expected.observation ? "observation"
                      : actual.mask != expected.mask             ? "mask"
                                                                 : "outcome";
  throw std::runtime_error(
      format_text("with seed {} and the same {} actions, the {} changed {}", seed, turn, field, context));
}

ProbeEnv::ProbeEnv(const Task& task)
    : task_(&task),
      functions_(&task.plugin().functions<dg_domain_functions>()),
      handle_(nullptr, functions_->destroy_env) {
  dg_env* env = nullptr;
  task.plugin().call(functions_->create_env, task.handle(), &env);
  handle_.reset(env);
}

TimeStep ProbeEnv::capture_outputs(const std::function<void(dg_view, dg_outcome*)>& call) const {
  const TaskSpec& spec = task_->spec();
  GuardedBuffer<float> observation(spec.observation.width);
  GuardedBuffer<std::uint8_t> mask(spec.actions.size());
  dg_outcome outcome{};
  call(dg_view{observation.data(), mask.data()}, &outcome);
  return {observation.read_checked("the observation", spec.observation.width),
          mask.read_checked("the mask", spec.actions.size()), outcome.reward, outcome.done, outcome.success};
}

TimeStep ProbeEnv::reset(std::uint64_t seed) {
  return capture_outputs(
      [&](dg_view view, dg_outcome*) { task_->plugin().call(functions_->reset, handle(), seed, view); });
}

TimeStep ProbeEnv::step(std::int32_t action) {
  const Plugin& domain = task_->plugin();
  std::int32_t nearest_action = DG_NONE;
  TimeStep result = capture_outputs([&](dg_view view, dg_outcome* outcome) {
    if (action != DG_ACTION_EXPERT) return domain.call(functions_->step, handle(), action, view, outcome);
    domain.call(task_->extension<dg_expert_functions>(DG_EXTENSION_EXPERT)->step, handle(), view, outcome,
                &nearest_action);
  });
  result.nearest_action = nearest_action;
  return result;
}

Trace ProbeEnv::record_trace(std::uint64_t seed, std::optional<std::int32_t> action) {
  Trace trace{seed, {}, {reset(seed)}};
  Random random(derive_seed(seed, 1));
  while (!trace.steps.back().done && std::ssize(trace.actions) < task_->spec().max_turns &&
         std::ranges::max(trace.steps.back().mask) == 1) {
    trace.actions.push_back(action.value_or(random_action(trace.steps.back().mask, random)));
    trace.steps.push_back(step(trace.actions.back()));
  }
  return trace;
}

void ProbeEnv::replay_steps(const Trace& trace, std::size_t begin, std::size_t end, std::string_view context) {
  for (std::size_t turn = begin; turn < std::min(end, trace.actions.size()); ++turn) {
    trace.check_step(turn + 1, step(trace.actions[turn]), context);
  }
}

void ProbeEnv::replay_trace(const Trace& trace, std::string_view context, std::size_t turn_count) {
  trace.check_step(0, reset(trace.seed), context);
  replay_steps(trace, 0, turn_count, context);
}

}  // namespace dialgym::host
