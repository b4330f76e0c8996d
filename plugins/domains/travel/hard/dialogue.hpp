// The environment of the settings hard-a, hard-b and hard-c.
#pragma once

#include <cstdint>
#include <span>

#include "travel/dialogue_base.hpp"
#include "travel/hard/system.hpp"

namespace dialgym::travel::hard {

class Dialogue final : public DialogueBase {
 public:
  explicit Dialogue(const Task& task);

  const Tracker& tracker() const { return tracker_; }

 private:
  void reset_system(std::uint64_t seed) override;
  void track_turn(const Act& system_act, std::span<const Hypothesis> nbest) override;
  bool is_action_allowed(std::size_t action) const override;
  void execute_action(std::size_t action, Act& act) override;
  std::int32_t execute_expert(Act& act) override;
  void write_view(View view) const override;
  std::int32_t find_observation_entry(Item item) const override;

  void check_act(Act& act) const override;
  std::int32_t find_nearest_action(const Act& act) const override;
  void apply_belief(View view) override;

  const Tracker& get_acting_tracker() const { return has_supplied_belief() ? supplied_tracker_ : tracker_; }

  Tracker tracker_;
  Tracker supplied_tracker_;
};

}  // namespace dialgym::travel::hard
