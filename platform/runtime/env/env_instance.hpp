#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <dialgym/abi/acts.h>
#include <dialgym/abi/expert.h>
#include <dialgym/abi/heard.h>
#include <dialgym/abi/live.h>
#include <dialgym/abi/replay.h>

#include "dialogue_record.hpp"
#include "platform/runtime/loader/task.hpp"

namespace dialgym::host {

// One environment of a VectorEnv: the domain's handle and the record of its current dialogue. It checks every call
// against the ABI's contract.
class EnvInstance {
 public:
  explicit EnvInstance(const Task& task);

  const Task& task() const { return *task_; }
  // False before the first reset, and after a dialogue's last step.
  bool running() const { return running_; }
  std::span<const std::uint8_t> mask() const { return mask_; }
  // Whether a step takes this index: one that the mask allows, or with on_masked = waste any of the task's.
  bool accepts(std::int32_t index) const;
  // Why a step would reject this action now; empty if it would not. With on_masked = waste, an invalid act costs a
  // turn, and the members of a set that the mask forbids are dropped.
  std::optional<std::string> find_action_error(const ActionView& action) const;
  bool can_step(const ActionView& action) const { return !find_action_error(action); }
  // Why the domain rejects this act now, whatever on_masked is. Needs the acts extension.
  std::optional<std::string> find_act_error(std::string_view act) const;
  // Needs the acts extension. Valid until the next reset or step.
  dg_turn_acts read_turn_acts() const;
  // Replaces this turn's belief by `view.observation`, then completes that and the mask; see abi/tracking.h.
  void supply_belief(View view);
  // Needs the heard extension. Valid until the next call.
  std::span<const dg_heard_item> heard() const;
  // As chosen, or the nearest to a set or an act. DG_NONE at the first turn. An invalid act does not change it.
  std::int32_t previous_action() const { return previous_action_; }
  const DialogueRecord& record() const { return record_; }
  // As the record's, but an index or a set under a supplied belief is as it was chosen.
  const ActionSequence& chosen_actions() const {
    return tracked_actions_.size() > 0 ? tracked_actions_ : record_.actions;
  }
  // What the domain got: an action that the mask forbade is DG_ACTION_WASTE.
  Script script() const { return {seed_, executed_actions_.words()}; }

  // The replay extension, instead of a reset and steps.
  void begin_replay(std::uint64_t seed);
  void hear(const std::string& system_act, std::span<const dg_hypothesis> nbest, View view);
  std::string reply(std::int32_t action);

  // These need the live extension. A step follows each `hear_live`; see abi/live.h.
  void begin_live(std::uint64_t seed);
  void hear_live(std::span<const dg_hypothesis> nbest, bool require_usable, dg_ignored_sink ignored, View view);
  std::string read_reply(dg_end_reason& end_reason) const;
  std::string get_help(const std::string& slot) const;

 private:
  friend class VectorEnv;

  void reset(std::uint64_t seed, View view);
  dg_outcome step(const ActionView& action, View view);
  dg_outcome step_index(std::int32_t index, dg_view output);
  dg_outcome step_set(ActionSet indexes, dg_view output);
  dg_outcome step_act(std::string_view act, dg_view output);
  dg_outcome waste_turn(dg_view output);
  std::string resolve_action(std::int32_t index);
  void begin_dialogue(std::uint64_t seed);
  void read_metrics();
  void finish_view(View view) const;
  const dg_replay_functions& get_replay_functions() const;

  const Task* task_;
  const dg_domain_functions* functions_;
  const dg_expert_functions* expert_;
  const dg_heard_functions* heard_;
  const dg_acts_functions* acts_;
  const dg_dialogue_metrics_functions* metrics_;
  bool wastes_masked_;
  bool has_supplied_belief_ = false;
  bool running_ = false;
  std::int32_t previous_action_ = DG_NONE;
  std::unique_ptr<dg_env, void (*)(dg_env*)> handle_;
  std::vector<std::uint8_t> mask_;  // The caller may change or free its copy.
  DialogueRecord record_;
  ActionSequence executed_actions_;
  ActionSequence tracked_actions_;  // Empty unless beliefs are supplied, which is then so at every turn.
  std::uint64_t seed_ = 0;
};

}  // namespace dialgym::host
