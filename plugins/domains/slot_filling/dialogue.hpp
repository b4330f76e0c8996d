// The plugin's environment: the slot-filling user and system in the common turn pipeline.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "dialogue/turn_pipeline.hpp"
#include "slot_filling/system.hpp"
#include "slot_filling/task.hpp"
#include "slot_filling/user.hpp"

namespace dialgym::slot_filling {

class Dialogue final : public TurnPipeline {
 public:
  explicit Dialogue(const Task& task);

  using TurnPipeline::read_turn_acts;
  using TurnPipeline::resolve_action;
  using TurnPipeline::set_belief;
  using TurnPipeline::step_act;
  using TurnPipeline::validate_act;

  const User& user() const { return user_; }
  const System& system() const { return system_; }
  Goal sample_initial_goal() const;

 private:
  void reset_user(std::uint64_t dialogue_seed, const Act& opening_act, Random& random) override;
  void respond_to(const Act& system_act, Random& random) override;
  const Act& user_act() const override { return user_.last_act(); }
  GoalDescription describe_goal(GoalStage stage) const override;
  Outcome evaluate_dialogue(Termination termination) const override;

  void reset_system(std::uint64_t seed) override;
  void track_turn(const Act& system_act, std::span<const Hypothesis> nbest) override;
  bool is_action_allowed(std::size_t action) const override;
  void execute_action(std::size_t action, Act& act) override;
  std::int32_t execute_expert(Act& act) override;
  void write_view(View view) const override;
  std::int32_t find_observation_entry(Item item) const override;

  Act parse_system_act(std::string_view text) const override;
  Act parse_user_act(std::string_view text) const override;

  void check_act(Act& act) const override;
  std::int32_t find_nearest_action(const Act& act) const override;
  void apply_belief(View view) override;

  // The system that acts in this turn.
  auto& get_acting_system(this auto& self) {
    return self.has_supplied_belief() ? *self.supplied_system_ : self.system_;
  }

  // The host prefetches the first few kilobytes of an environment, so its size determines a large batch's speed.
  const Task* task_;
  Random goal_random_;  // As it was before the goal was sampled.
  std::uint64_t system_seed_ = 0;
  // Acts on supplied beliefs; empty until the first. It has its own random stream, so that it does not change what
  // `system_` would do.
  HeapOptional<System> supplied_system_;
  User user_;
  System system_;
};

}  // namespace dialgym::slot_filling
