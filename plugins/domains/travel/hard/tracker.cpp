#include "travel/hard/tracker.hpp"

#include "travel/act_rules.hpp"

namespace dialgym::travel::hard {
namespace {

bool have_same_values(const SlotValues& first, const SlotValues& second, SlotSet slots) {
  while (slots != 0) {
    if (const SlotId slot = pop_first_slot(slots); first[slot] != second[slot]) return false;
  }
  return true;
}

}  // namespace

void Tracker::update(const Act& system, std::span<const Hypothesis> nbest) {
  if (system.type == no_result_act) {
    SlotValues& reported = reported_values_[get_act_subtask(system)] = {};
    for (const Item item : system.items) {
      if (contains_slot(hard_constraints, item.slot)) reported[item.slot] = item.value;
    }
  }
  if ((system.type == ActType::request || system.type == ActType::confirm) && !system.items.empty() &&
      contains_slot(hard_constraints, system.items.front().slot)) {
    asked_slots_ |= slot_bit(system.items.front().slot);
  }
  track_acts(system, nbest);
  update_searches(system.type == offer_act || system.type == book_act);
}

void Tracker::update_searches(bool has_new_selection) {
  const SlotValues& values = accepted_values();
  for (const Subtask subtask : subtasks) {
    const bool has_changed = !have_same_values(values, searched_values_, get_hard_constraint_slots(subtask));
    if (has_changed) matches_[subtask] = search_rows(*database_, subtask, values);
    if (!bookings()[subtask] || !(has_changed || has_new_selection)) continue;
    conflicts_[subtask] = find_conflicts(*database_, subtask, bookings()[subtask], values);
    if (subtask == flight) alternative_flight_ = find_alternative_flight(*database_, bookings()[flight].row, values);
  }
  searched_values_ = values;
}

bool Tracker::is_over_budget() const {
  if (!bookings()[flight] || !bookings()[hotel]) return false;
  GoalConstraints constraints = to_goal_constraints(accepted_values());
  constraints[slot::party] = bookings()[flight].party;
  return bookings().price(*database_) > database_->unit_budget(constraints);
}

bool Tracker::is_reported(Subtask subtask) const {
  const SlotSet slots = get_hard_constraint_slots(subtask) & ~slot_bit(slot::check_in) & ~slot_bit(slot::check_out);
  return is_known(city_slot[subtask]) && have_same_values(reported_values_[subtask], accepted_values(), slots);
}

// A city or a party comes from the other subtask's selection, or else from its belief. Dates need a flight.
Value Tracker::get_carried_value(SlotId slot) const {
  const Subtask source = contains_slot(hotel_tie_slots, slot) ? flight : hotel;
  const Selection& selection = bookings()[source];
  const Row& row = database_->row(source, selection.row);  // All dontcare for no_row.
  switch (get_goal_slot(slot)) {
    case slot::destination:
      return selection ? row.destination : accepted_value(city_slot[source]);
    case slot::party:
      return selection ? selection.party : accepted_value(party_slot[source]);
    case slot::check_in:
      return row.arrive_date;
    default:
      return row.leave_date;
  }
}

}  // namespace dialgym::travel::hard
