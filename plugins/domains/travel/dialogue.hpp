// The plugin's environment: the travel user and system in the common turn pipeline.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "dialogue/turn_pipeline.hpp"
#include "travel/system.hpp"
#include "travel/task.hpp"
#include "travel/user.hpp"

namespace dialgym::travel {

class Dialogue final : public TurnPipeline {
 public:
  explicit Dialogue(const Task& task);

  using TurnPipeline::read_turn_acts;
  using TurnPipeline::resolve_action;
  using TurnPipeline::set_belief;
  using TurnPipeline::step_act;
  using TurnPipeline::validate_act;

  const User& user() const { return user_; }
  const Tracker& tracker() const { return tracker_; }

 private:
  void reset_user(std::uint64_t dialogue_seed, const Act& opening_act, Random& random) override;
  void respond_to(const Act& system_act, Random& random) override { user_.respond(system_act, random); }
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

  const Tracker& get_acting_tracker() const { return has_supplied_belief() ? supplied_tracker_ : tracker_; }

  const Task* task_;
  User user_;
  Tracker tracker_;
  Tracker supplied_tracker_;
};

}  // namespace dialgym::travel
