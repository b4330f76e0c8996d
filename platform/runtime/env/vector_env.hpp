// The one place where environments are reset and stepped.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include <dialgym/rows.hpp>

#include "env_instance.hpp"

namespace dialgym::host {

// The caller's contiguous arrays, each with a row or an entry for every environment.
struct StepBuffers {
  Rows<float> observations;
  Rows<std::uint8_t> masks;
  std::span<float> rewards;
  std::span<std::uint8_t> done, success;
  std::span<std::int32_t> failure_causes;  // DG_NONE unless the step ended a dialogue in failure.

  View get_view(std::size_t env_index) const { return {row(observations, env_index), row(masks, env_index)}; }
};

// Owns StepBuffers, for a caller that has no arrays of its own. Moving it keeps them valid.
class StepStorage {
 public:
  StepStorage(const TaskSpec& spec, std::size_t env_count);
  StepStorage(StepStorage&&) = default;
  StepStorage& operator=(StepStorage&&) = default;

  const StepBuffers& buffers() const { return buffers_; }

 private:
  std::vector<float> observations_, rewards_;
  std::vector<std::uint8_t> masks_, done_, success_;
  std::vector<std::int32_t> failure_causes_;
  StepBuffers buffers_;
};

// Starts a dialogue, and runs it up to the system's first decision.
struct Reset {
  std::uint64_t seed;
};

struct EnvCommand {
  std::size_t env_index;
  std::variant<Reset, ActionView> operation;
};

// N environments of one task. Different threads may use different ones.
class VectorEnv {
 public:
  // `thread_count` threads (0 for every core) share a large batch; the results do not depend on it.
  VectorEnv(const Task& task, std::size_t env_count, std::size_t thread_count = 1);

  // Executes the commands, at most one for each environment, and writes those environments' rows of `output`.
  // Throws BadInput for an action that EnvInstance::can_step rejects.
  void step(std::span<const EnvCommand> commands, const StepBuffers& output);

  std::size_t size() const { return instances_.size(); }
  const Task& task() const { return *task_; }
  const EnvInstance& operator[](std::size_t env_index) const { return instances_[env_index]; }
  EnvInstance& operator[](std::size_t env_index) { return instances_[env_index]; }

 private:
  void execute(std::span<const EnvCommand> commands, const StepBuffers& output);

  const Task* task_;
  std::size_t thread_count_;
  std::vector<EnvInstance> instances_;
};

}  // namespace dialgym::host
