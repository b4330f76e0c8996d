#pragma once

#include <span>
#include <string>

#include "vector_env.hpp"

namespace dialgym::host {

// A VectorEnv of one environment with its own buffers, for code that follows one dialogue at a time.
// EnvInstance describes the members that it forwards.
class Environment {
 public:
  explicit Environment(const Task& task) : envs_(task, 1), storage_(task.spec(), 1) {}

  void reset(std::uint64_t seed) { execute({0, Reset{seed}}); }
  // Throws BadInput for an action that the environment cannot take now.
  dg_outcome step(const ActionView& action) {
    execute({0, action});
    return {buffers().rewards[0], record().failure_cause, !running(), record().success};
  }
  // Resets, then takes these steps. False if one is not allowed, or the dialogue does not end with the last.
  bool play(std::uint64_t seed, const auto& actions) {
    reset(seed);
    for (const ActionView action : actions) {
      if (!instance().can_step(action)) return false;
      step(action);
    }
    return !running();
  }

  VectorEnv& envs() { return envs_; }
  const StepBuffers& buffers() const { return storage_.buffers(); }
  std::span<const float> observation() const { return row(buffers().observations, 0); }

  const Task& task() const { return envs_.task(); }
  bool running() const { return instance().running(); }
  bool accepts(std::int32_t index) const { return instance().accepts(index); }
  std::span<const std::uint8_t> mask() const { return instance().mask(); }
  std::span<const dg_heard_item> heard() const { return instance().heard(); }
  std::int32_t previous_action() const { return instance().previous_action(); }
  const DialogueRecord& record() const { return instance().record(); }
  Script script() const { return instance().script(); }
  const EnvInstance& instance() const { return envs_[0]; }
  EnvInstance& instance() { return envs_[0]; }

  void begin_replay(std::uint64_t seed) { envs_[0].begin_replay(seed); }
  void hear(const std::string& system_act, std::span<const dg_hypothesis> nbest) {
    envs_[0].hear(system_act, nbest, buffers().get_view(0));
  }
  std::string reply(std::int32_t action) { return envs_[0].reply(action); }

 private:
  void execute(const EnvCommand& command) { envs_.step({&command, 1}, buffers()); }

  VectorEnv envs_;
  StepStorage storage_;
};

}  // namespace dialgym::host
