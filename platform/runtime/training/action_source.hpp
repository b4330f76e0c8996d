// What chooses the actions of a rollout. A policy does so through InferencePipeline.
#pragma once

#include <span>
#include <vector>

#include <dialgym/random_action_set.hpp>

#include "platform/runtime/env/vector_env.hpp"

namespace dialgym::host {

// The environments that wait for an action.
struct PendingTurns {
  VectorEnv* envs;
  const StepBuffers* buffers;
  std::span<const std::size_t> env_indexes;
  bool exploring;
};

class ActionSource {
 public:
  virtual ~ActionSource() = default;

  // Before the first turn of dialogue number `dialogue`; see get_decision_seed.
  virtual void begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) = 0;
  // Writes an action for each of `turns.env_indexes`. They stay valid until the next call.
  virtual void select_actions(const PendingTurns& turns, std::span<ActionView> actions) = 0;
  // The features behind the latest actions, a row for each; no rows if it used none.
  virtual Rows<const float> get_features() const { return {}; }
};

// The seed of all randomness in the next decision of `instance`.
std::uint64_t get_random_key(std::uint64_t decision_seed, const EnvInstance& instance);

// Any allowed action, uniformly; on a multi-binary task, a RandomActionSet.
class RandomActions final : public ActionSource {
 public:
  void begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) override;
  void select_actions(const PendingTurns& turns, std::span<ActionView> actions) override;

 private:
  std::vector<std::uint64_t> decision_seeds_;
  std::vector<RandomActionSet> sets_;
};

// The domain's expert decides.
class ExpertActions final : public ActionSource {
 public:
  // `pipeline`, if any, runs first and its actions are discarded, so that an encoder that tracks supplies its belief.
  explicit ExpertActions(ActionSource* pipeline = nullptr) : pipeline_(pipeline) {}

  void begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) override;
  void select_actions(const PendingTurns& turns, std::span<ActionView> actions) override;
  Rows<const float> get_features() const override;

 private:
  ActionSource* pipeline_;
};

// Repeats recorded dialogues. Throws a contract error if the domain rejects a recorded action or asks for another.
class RecordedActions final : public ActionSource {
 public:
  // By dialogue number; they must outlive it.
  explicit RecordedActions(std::span<const ActionSequence> dialogues) : dialogues_(dialogues) {}

  void begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) override;
  void select_actions(const PendingTurns& turns, std::span<ActionView> actions) override;

  [[noreturn]] static void throw_mismatch(const Task& task);

 private:
  struct Cursor {
    ActionIterator next, end;
  };

  std::span<const ActionSequence> dialogues_;
  std::vector<Cursor> cursors_;
};

}  // namespace dialgym::host
