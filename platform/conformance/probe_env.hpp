// An environment under test. Unlike VectorEnv, it uses guarded buffers, passes any action on, and validates nothing
// else.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "platform/runtime/loader/task.hpp"

namespace dialgym::host {

// The outputs of a reset or a step.
struct TimeStep {
  std::vector<float> observation;
  std::vector<std::uint8_t> mask;
  float reward = 0;
  bool done = false;
  bool success = false;
  std::int32_t nearest_action = DG_NONE;  // After a step of the expert.

  bool operator==(const TimeStep&) const = default;
};

struct Trace {
  std::uint64_t seed;
  std::vector<std::int32_t> actions;
  std::vector<TimeStep> steps;  // After the reset, then after each action.

  Script script() const { return {seed, actions}; }
  // Throws unless `actual` equals steps[turn]. `context` ends the error message.
  void check_step(std::size_t turn, const TimeStep& actual, std::string_view context) const;
};

class ProbeEnv {
 public:
  explicit ProbeEnv(const Task& task);

  TimeStep reset(std::uint64_t seed);
  TimeStep step(std::int32_t action);
  dg_env* handle() const { return handle_.get(); }

  // Takes `action` at every turn, or else random actions. Stops at the turn limit, and at an invalid mask.
  Trace record_trace(std::uint64_t seed, std::optional<std::int32_t> action = {});
  // Takes the trace's actions begin..end-1, and throws unless the outputs are the trace's.
  void replay_steps(const Trace& trace, std::size_t begin, std::size_t end, std::string_view context);
  // Resets, and replays the first `turn_count` actions.
  void replay_trace(const Trace& trace, std::string_view context, std::size_t turn_count = SIZE_MAX);

 private:
  TimeStep capture_outputs(const std::function<void(dg_view, dg_outcome*)>& call) const;

  const Task* task_;
  const dg_domain_functions* functions_;
  std::unique_ptr<dg_env, void (*)(dg_env*)> handle_;
};

}  // namespace dialgym::host
