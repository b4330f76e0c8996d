// The agenda-based user of ConvLab-3. user_strict.cpp has its reactions under the strict rules.
#pragma once

#include <optional>

#include "multiwoz/agenda.hpp"
#include "multiwoz/model.hpp"

namespace dialgym::multiwoz {

// One domain of the goal, as far as the dialogue has served it. `requests` holds the answers.
struct Subgoal : DomainGoal {
  SlotSet open_requests;
  bool is_booked = false;  // For a taxi, only under the strict rules.

  // Only under the strict rules.
  SlotSet stated_slots;           // Those that the user has informed.
  SlotSet asked_slots;            // Those that it has requested.
  Value entity = literal::empty;  // The name or the train id on offer, in lower case.
  Value booked_ref = literal::empty;

  const SlotMap& get_active_constraints() const {
    return failing_constraints.empty() ? constraints : failing_constraints;
  }
  bool is_complete() const { return open_requests.empty() && (is_booked || booking.empty()); }
};

class User {
 public:
  // Keeps a pointer to `model`.
  explicit User(const Model& model) : model_(&model), agenda_(model.rules.is_strict) {}

  void reset(const Goal& goal, Draws& draws);
  // Updates the goal and the agenda. `system_turn` is grouped.
  void react(Items system_turn, Draws& draws);
  // The next reply is bye.
  void close() { agenda_.close(); }
  void make_reply(Draws& draws);

  Items get_reply() const { return {reply_.data(), reply_.size()}; }
  const Agenda& get_agenda() const { return agenda_; }
  std::span<const Subgoal> get_subgoals() const { return {subgoals_.data(), subgoals_.size()}; }
  bool is_goal_complete() const { return std::ranges::all_of(subgoals_, &Subgoal::is_complete); }

 private:
  void read_turn(Items system_turn, Turn& items) const;
  bool react_to_failures(Items items, Draws& draws);
  void react_to_group(Subgoal& subgoal, Items group, Draws& draws);
  void react_to_inform(Subgoal& subgoal, const Item& item, Draws& draws);
  void react_to_request(const Subgoal& subgoal, Slot slot, Draws& draws);
  void react_to_select(Subgoal& subgoal, Items group, Draws& draws);
  void react_to_offers(Items items, Draws& draws);
  void push_next_subgoal(Draws& draws);
  void push_inform(const Subgoal& subgoal, Slot slot, Value value, Draws& draws);
  void store_answer(Subgoal& subgoal, Slot slot, Value value);

  // user_strict.cpp. `items` are those of the subgoal's domain.
  void react_strictly(Subgoal& subgoal, Items items, Draws& draws);
  bool correct_constraints(Subgoal& subgoal, Items items, Draws& draws);
  void read_booking(Subgoal& subgoal, Items items, Draws& draws);

  const Model* model_;
  StaticVector<Subgoal, max_goal_domains> subgoals_;
  Agenda agenda_;
  std::optional<Domain> current_domain_;
  UserTurn reply_;
};

}  // namespace dialgym::multiwoz
