// The simulated user. It receives system acts without error.
#pragma once

#include "travel/goal.hpp"
#include "travel/hard/patience.hpp"

namespace dialgym::travel {

class User {
 public:
  // A user with a `patience` is that of the hard settings, and speaks of the hotel in its own slots.
  User(const Database& database, std::optional<int> patience)
      : database_(&database), is_hard_(patience.has_value()), patience_(patience.value_or(0)) {}

  // Starts a dialogue, and makes the first act.
  void reset(const Goal& goal, Random& random);
  void respond(const Act& system, Random& random);

  const Act& last_act() const { return act_; }
  const Goal& goal() const { return goal_; }
  // The preferred values, with the fall-back value for each that was relaxed.
  const GoalConstraints& constraints() const { return constraints_; }
  const BookingState& bookings() const { return bookings_; }
  std::optional<Failure> evaluate() const;

 private:
  void make_response(const Act& system, Random& random);
  Value get_value(SlotId slot) const;
  // Renames slots of the goal to those in which the user speaks of `subtask`.
  SlotSet to_spoken_slots(Subtask subtask, SlotSet slots) const;
  SlotSet find_relaxable_slots() const;
  void add_constraint(SlotId slot);
  void volunteer_constraint(Random& random);
  void correct_slots(SlotSet slots);
  void relax_constraint(SlotId slot, ActType type);
  bool try_object_to(Subtask subtask);
  void handle_no_result(const Act& system);
  void continue_dialogue(Subtask subtask, Random& random);

  const Database* database_;
  bool is_hard_;
  hard::Patience patience_;
  Goal goal_;
  GoalConstraints constraints_{};
  BookingState bookings_;
  SlotSet uninformed_ = 0;  // Constraints other than dontcare that were not informed yet.
  std::array<bool, 2> has_open_request_{};
  bool thanked_ = false;
  Act act_;
};

}  // namespace dialgym::travel
