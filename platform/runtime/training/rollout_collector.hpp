// The rollout loop, which serves training, demonstrations, resuming and evaluation.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "action_source.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "trajectory_buffer.hpp"

namespace dialgym::host {

// The dialogues begin..end-1 of one split of a run.
struct DialogueRange {
  std::uint64_t run_seed;
  Split split;
  std::size_t begin, end;
};

class RolloutCollector {
 public:
  // Dialogues that run side by side. It is fixed, so that even a plugin whose rounding depends on its batch gives the
  // same result on any number of threads.
  static constexpr std::size_t env_count = 32;

  // Gets each finished dialogue, in order: its turns, and the environment that ran it.
  using DialogueSink = std::function<void(const Transitions& turns, const EnvInstance& instance)>;

  explicit RolloutCollector(const Task& task);

  const Task& task() const { return envs_.task(); }

  // Simulates the dialogues, and appends their records. `source` explores in the training split alone.
  void collect_rollouts(ActionSource& source, DialogueRange range, std::vector<DialogueRecord>& records) {
    collect_rollouts(source, range, records, nullptr, {});
  }
  // Also stores their turns.
  void collect_rollouts(ActionSource& source, DialogueRange range, std::vector<DialogueRecord>& records,
                        TrajectoryBuffer& buffer);
  // Also passes their turns to `sink`, unless that is empty.
  void collect_rollouts(ActionSource& source, DialogueRange range, std::vector<DialogueRecord>& records,
                        const DialogueSink& sink, OptionalColumns columns);

  // The two stages of collect_rollouts for a block of at most env_count dialogues, so that several collectors can
  // simulate at once. Without `columns`, no turn is stored.
  void simulate_block(ActionSource& source, DialogueRange block, std::optional<OptionalColumns> columns);
  void output_block(std::vector<DialogueRecord>& records, const DialogueSink& sink) const;

 private:
  void reset_envs(ActionSource& source, DialogueRange block);
  void store_inputs(const ActionSource& source, OptionalColumns columns);
  void store_outcomes();

  VectorEnv envs_;
  StepStorage storage_;
  std::size_t block_size_ = 0;
  std::vector<std::size_t> running_;  // Environment indexes.
  std::vector<ActionView> actions_;
  std::vector<EnvCommand> commands_;
  std::vector<Transitions> turns_;  // Of each environment's dialogue.
};

}  // namespace dialgym::host
