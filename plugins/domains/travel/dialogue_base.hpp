// What the environments of all settings share: the simulated user in the common turn pipeline, and parsing.
#pragma once

#include <cstdint>
#include <string_view>

#include "dialogue/turn_pipeline.hpp"
#include "travel/task.hpp"
#include "travel/user.hpp"

namespace dialgym::travel {

class DialogueBase : public TurnPipeline {
 public:
  using TurnPipeline::read_turn_acts;
  using TurnPipeline::resolve_action;
  using TurnPipeline::set_belief;
  using TurnPipeline::step_act;
  using TurnPipeline::validate_act;

  const Task& task() const { return *task_; }
  const User& user() const { return user_; }

 protected:
  explicit DialogueBase(const Task& task);
  DialogueBase(const DialogueBase&) = default;
  DialogueBase& operator=(const DialogueBase&) = default;
  ~DialogueBase() = default;

 private:
  void reset_user(std::uint64_t dialogue_seed, const Act& opening_act, Random& random) final;
  void respond_to(const Act& system_act, Random& random) final { user_.respond(system_act, random); }
  const Act& user_act() const final { return user_.last_act(); }
  GoalDescription describe_goal(GoalStage stage) const final;
  Outcome evaluate_dialogue(Termination termination) const final;

  Act parse_system_act(std::string_view text) const final;
  Act parse_user_act(std::string_view text) const final;

  const Task* task_;
  User user_;
};

}  // namespace dialgym::travel
