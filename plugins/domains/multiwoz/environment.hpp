// The plugin's environment: a Dialogue behind the Env ABI and its extensions.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/dialogue_metrics.h>
#include <dialgym/abi/heard.h>

#include "multiwoz/act_text.hpp"
#include "multiwoz/dialogue.hpp"
#include "multiwoz/experts.hpp"

namespace dialgym::multiwoz {

class Environment {
 public:
  explicit Environment(const Task& task) : task_(&task), dialogue_(*task.model, task.channel.get()) {}

  void reset(std::uint64_t seed, View view);
  Outcome step(std::int32_t action, View view);
  Outcome step_set(ActionSet indexes, View view, std::int32_t& nearest_action);
  Outcome expert_step(View view, std::int32_t& nearest_action);
  std::span<const dg_dialogue_metric> read_metrics();

  void validate_act(std::string_view act) const { parse_system_turn(*task_, act); }
  Outcome step_act(std::string_view act, View view, std::int32_t& nearest_action);
  void set_belief(View view);
  std::string resolve_action(std::int32_t action);

  // heard_acts.cpp
  std::span<const dg_heard_item> heard();
  dg_turn_acts read_turn_acts();
  // What the tracker got: the n-best list, or the user's turn where there is no noise.
  std::vector<ScoredAct> list_hypotheses() const;

  // Steps by an action of a script. Throws BadInput if it is invalid, or if the dialogue has ended.
  Outcome replay_action(const ActionView& action, View view);
  const Dialogue& get_dialogue() const { return dialogue_; }
  // The tuples of the turn that the user last read, ascending. The mask may have forbidden some.
  ActionList find_nearest_set() const;

 private:
  // The storage behind read_turn_acts. A copy is empty, since the acts point into it.
  struct TurnActs {
    TurnActs() = default;
    TurnActs(const TurnActs& /*other*/) {}
    TurnActs& operator=(const TurnActs& /*other*/) {  // NOLINT(bugprone-unhandled-self-assignment)
      acts.clear();
      return *this;
    }

    std::deque<std::string> texts;
    std::deque<std::vector<dg_act_item>> items;
    std::vector<dg_act> acts;  // The system's, then the hypotheses. Empty until the turn's acts are read.
  };

  const Tracker& get_decision_tracker() const {
    return supplied_tracker_ ? *supplied_tracker_ : dialogue_.get_tracker();
  }
  ActionSet get_members(const std::int32_t& action) const;
  std::int32_t find_nearest_action() const;
  Outcome finish_step(float reward, View view);
  void write_view(View view);
  void write_mask(const Tracker& tracker, std::span<std::uint8_t> mask) const;

  const Task* task_;
  Dialogue dialogue_;
  std::optional<Tracker> supplied_tracker_;  // From set_belief until the next step.
  std::array<dg_dialogue_metric, 4> metrics_{};
  std::vector<dg_heard_item> heard_items_;
  TurnActs turn_acts_;
};

// scripts.cpp. Each simulates the script.
void write_clean_targets(const Task& task, Script script, std::span<float> targets);
void write_nearest_sets(const Task& task, Script script, std::uint8_t* flags);
std::string make_transcript(const Task& task, Script script, bool reveal_hidden);

}  // namespace dialgym::multiwoz
