#include "travel/user.hpp"

#include <bit>

namespace dialgym::travel {
namespace {

using enum ActType;

constexpr double volunteer_probability = 0.3;  // Of adding a constraint to an answer.
constexpr std::size_t max_corrections = 2;
constexpr SlotSet hotel_date_slots = slot_bit(slot::check_in) | slot_bit(slot::check_out);

// The last slots have the lowest priority.
SlotId get_lowest_priority_slot(SlotSet slots) { return static_cast<SlotId>(std::bit_width(slots) - 1); }

}  // namespace

void User::reset(const Goal& goal, Random& random) {
  goal_ = goal;
  constraints_ = goal.preferred;
  bookings_ = {};
  has_open_request_ = goal.requests_detail;
  thanked_ = false;
  uninformed_ = 0;
  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    uninformed_ |= constraints_[slot] == dontcare ? 0 : slot_bit(slot);
  }
  uninformed_ |= to_spoken_slots(hotel, uninformed_);
  patience_.reset();
  act_.set(inform);
  add_constraint(is_hard_ && goal.first == hotel ? slot::hotel_city : slot::destination);
  add_constraint(goal.first == flight ? slot::origin : slot::stars);
  if (random.chance(volunteer_probability)) volunteer_constraint(random);
  patience_.record_user_act(act_);
}

void User::respond(const Act& system, Random& random) {
  bookings_.update(system);
  if (is_hard_ && system.type == offer_act && bookings_.latest == flight) {
    uninformed_ |= hotel_date_slots;
    patience_.forget_slots(hotel_date_slots);
  }
  make_response(system, random);
  if (!is_hard_) return;
  patience_.update(system, act_);
  if (patience_.is_exhausted()) act_.set(bye);
}

std::optional<Failure> User::evaluate() const {
  const std::optional<Failure> failure = goal_.evaluate(*database_, bookings_);
  return failure && is_hard_ && patience_.is_exhausted() ? Failure::out_of_patience : failure;
}

// The hotel's dates are those of the latest flight.
Value User::get_value(SlotId slot) const {
  if (!contains_slot(hotel_date_slots, slot)) return constraints_[get_goal_slot(slot)];
  if (!bookings_[flight]) return dontcare;
  const Row& row = database_->row(flight, bookings_[flight].row);
  return slot == slot::check_in ? row.arrive_date : row.leave_date;
}

SlotSet User::to_spoken_slots(Subtask subtask, SlotSet slots) const {
  return is_hard_ && subtask == hotel ? to_hotel_slots(slots) : slots;
}

SlotSet User::find_relaxable_slots() const {
  SlotSet slots = 0;
  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    if (constraints_[slot] != goal_.fall_back[slot]) slots |= slot_bit(slot);
  }
  return slots;
}

void User::make_response(const Act& system, Random& random) {
  const Item subject = system.items.empty() ? Item() : system.items.front();
  const Subtask topic = find_subtask(system).value_or(bookings_.latest);
  if (system.type == request) {
    act_.set(inform);
    add_constraint(subject.slot);
    if (random.chance(volunteer_probability)) volunteer_constraint(random);
  } else if (system.type == confirm) {
    subject.value == get_value(subject.slot) ? act_.set(affirm) : correct_slots(slot_bit(subject.slot));
  } else if (system.type == suggest_act && is_hard_) {
    const SlotSet relaxable = find_relaxable_slots();
    relaxable != 0 ? relax_constraint(get_lowest_priority_slot(relaxable), affirm) : act_.set(negate);
  } else if (system.type == suggest_act) {
    const bool can_relax =
        subject.value == constraints_[subject.slot] && subject.value != goal_.fall_back[subject.slot];
    can_relax ? relax_constraint(subject.slot, affirm) : correct_slots(slot_bit(subject.slot));
  } else if (system.type == no_result_act) {
    handle_no_result(system);
  } else if (system.type == offer_act || system.type == inform) {
    if (system.type == inform) has_open_request_[topic] = false;
    if (!try_object_to(topic)) bookings_.is_booked() ? continue_dialogue(topic, random) : act_.set(affirm);
  } else {
    continue_dialogue(topic, random);
  }
}

void User::add_constraint(SlotId slot) {
  act_.items.emplace_back(slot, get_value(slot));
  uninformed_ &= ~slot_bit(slot);
}

// Adds a random constraint of the current subtask that was not informed yet, if there is one.
void User::volunteer_constraint(Random& random) {
  const Subtask subtask = bookings_[goal_.first].booked ? other_subtask(goal_.first) : goal_.first;
  SlotSet slots = uninformed_ & (is_hard_ ? get_hard_constraint_slots(subtask) : get_constraint_slots(subtask));
  if (slots == 0) return;
  for (std::size_t skipped = random.below(static_cast<std::size_t>(std::popcount(slots))); skipped > 0; --skipped) {
    pop_first_slot(slots);
  }
  add_constraint(pop_first_slot(slots));
}

void User::correct_slots(SlotSet slots) {
  act_.set(negate);
  while (slots != 0 && act_.items.size() < max_corrections) add_constraint(pop_first_slot(slots));
}

void User::relax_constraint(SlotId slot, ActType type) {
  constraints_[get_goal_slot(slot)] = goal_.fall_back[get_goal_slot(slot)];
  act_.set(type);
  add_constraint(slot);
}

// Returns whether it made an act: a request for the selection's detail, which comes first, or a correction.
bool User::try_object_to(Subtask subtask) {
  if (!bookings_[subtask]) return false;
  if (has_open_request_[subtask]) {
    act_.set(request, Item(detail_slot[subtask]));
    return true;
  }
  SlotSet violations = to_spoken_slots(subtask, goal_.find_violations(*database_, bookings_, subtask));
  if (is_hard_ && subtask == hotel && bookings_[flight]) {
    const Row& stay = database_->row(hotel, bookings_[hotel].row);
    if (stay.arrive_date != get_value(slot::check_in)) violations |= slot_bit(slot::check_in);
    if (stay.leave_date != get_value(slot::check_out)) violations |= slot_bit(slot::check_out);
  }
  if (bookings_.is_tied(*database_) && bookings_.price(*database_) > database_->unit_budget(constraints_)) {
    violations |= slot_bit(slot::budget);
  }
  if (violations != 0) correct_slots(violations);
  return violations != 0;
}

void User::handle_no_result(const Act& system) {
  SlotSet incorrect = 0;
  SlotSet stated = 0;  // As slots of the goal.
  bool states_hotel_city = false;
  for (const Item item : system.items) {
    if (!contains_slot(hard_constraints, item.slot)) continue;
    if (item.value != get_value(item.slot)) incorrect |= slot_bit(item.slot);
    stated |= slot_bit(get_goal_slot(item.slot));
    states_hotel_city |= item.slot == slot::hotel_city;
  }
  if (incorrect != 0) {
    correct_slots(incorrect);
  } else if (const SlotSet relaxable = stated & find_relaxable_slots(); relaxable != 0) {
    const SlotId relaxed = get_lowest_priority_slot(relaxable);
    relax_constraint(relaxed == slot::destination && states_hotel_city ? SlotId{slot::hotel_city} : relaxed, inform);
  } else {
    act_.set(reqalts);
  }
}

void User::continue_dialogue(Subtask subtask, Random& random) {
  if (try_object_to(subtask) || try_object_to(other_subtask(subtask))) return;
  if (!bookings_.is_booked()) {
    act_.set(inform);
    volunteer_constraint(random);
    if (act_.items.empty()) act_.set(ack);
  } else if (evaluate()) {
    act_.set(reqalts);
  } else {
    act_.set(std::exchange(thanked_, true) ? bye : thankyou);
  }
}

}  // namespace dialgym::travel
