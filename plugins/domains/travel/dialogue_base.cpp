#include "travel/dialogue_base.hpp"

#include <array>
#include <optional>
#include <utility>

#include <dialgym/split.hpp>

#include "travel/act_rules.hpp"

namespace dialgym::travel {
namespace {

constexpr float success_reward = 120;
constexpr float failure_reward = -60;

}  // namespace

DialogueBase::DialogueBase(const Task& task)
    : TurnPipeline({.spec = &task.task_spec,
                    .vocabulary = &task.database.vocabulary(),
                    .channel = &task.channel,
                    .act_type_names = act_names,
                    .tracks_final_response = true}),
      task_(&task),
      user_(task.database, task.patience) {}

void DialogueBase::reset_user(std::uint64_t dialogue_seed, const Act& /*opening_act*/, Random& random) {
  user_.reset(task_->goals.sample(is_test_dialogue(dialogue_seed), task_->flexible, random), random);
}

GoalDescription DialogueBase::describe_goal(GoalStage stage) const {
  constexpr std::array<const char*, constraint_count> relations{"=", "=", "=", ">=", "<=", "<=", "=", ">=", "="};
  const Goal& goal = user_.goal();
  const GoalConstraints& values = stage == GoalStage::initial ? goal.preferred : user_.constraints();
  GoalField::Table constraints;
  GoalField::Map fall_back;
  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    const SlotVocabulary& vocabulary = task_->database.vocabulary().slots[slot];
    if (values[slot] != dontcare) {
      constraints.push_back({vocabulary.name(), relations[slot], vocabulary.text(values[slot])});
    }
    if (values[slot] != goal.fall_back[slot]) {
      fall_back.emplace_back(vocabulary.name(), vocabulary.text(goal.fall_back[slot]));
    }
  }
  GoalField::List requests;
  for (const Subtask subtask : subtasks) {
    if (goal.requests_detail[subtask]) requests.emplace_back(slot_names[detail_slot[subtask]]);
  }
  return {{"constraints", constraints},
          {"fall_back", fall_back},
          {"requests", requests},
          {"first", std::string(subtask_names[goal.first])}};
}

Outcome DialogueBase::evaluate_dialogue(Termination /*termination*/) const {
  const std::optional<Failure> failure = user_.evaluate();
  if (failure) return {.reward = failure_reward, .failure_cause = std::to_underlying(*failure)};
  return {.reward = success_reward, .success = true};
}

Act DialogueBase::parse_system_act(std::string_view text) const {
  Act act = parse_act(text, task_->database.vocabulary(), act_names);
  order_selection_items(act);
  return act;
}

Act DialogueBase::parse_user_act(std::string_view text) const { return parse_act(text, task_->user_vocabulary); }

}  // namespace dialgym::travel
