// The user's reaction under the strict rules. It judges only by what the system says; docs/multiwoz.md lists the rules.
#include <algorithm>

#include "multiwoz/user.hpp"

namespace dialgym::multiwoz {
namespace {

bool is_statement(const Item& item) {
  return item.intent == Intent::inform || item.intent == Intent::recommend || item.intent == Intent::offerbook;
}

void reopen_requests(Subgoal& subgoal) {
  subgoal.open_requests = subgoal.requests.get_slots();
  for (const auto [slot, value] : subgoal.requests) subgoal.requests.assign(slot, literal::question);
}

void cancel_booking(Subgoal& subgoal) {
  subgoal.is_booked = false;
  subgoal.booked_ref = literal::empty;
}

// Answers describe one entity, so they do not carry over to another.
void set_entity(Subgoal& subgoal, Value entity) {
  if (std::exchange(subgoal.entity, entity) != entity) reopen_requests(subgoal);
}

bool has_offer(const Subgoal& subgoal) {
  if (subgoal.domain == Domain::taxi) return subgoal.is_booked;
  return schemas[subgoal.domain].entity_slot == Slot::none || subgoal.entity != literal::empty;
}

}  // namespace

void User::react_strictly(Subgoal& subgoal, Items items, Draws& draws) {
  for (const Item& item : items) {
    const bool is_question = item.intent == Intent::request || item.intent == Intent::select;
    if (is_question && item.slot != Slot::none) react_to_request(subgoal, item.slot, draws);
  }
  if (correct_constraints(subgoal, items, draws)) {
    cancel_booking(subgoal);
    subgoal.entity = literal::empty;
    return reopen_requests(subgoal);
  }
  read_booking(subgoal, items, draws);

  const Slot entity_slot = schemas[subgoal.domain].entity_slot;
  const auto offer =
      std::ranges::find_if(items, [&](const Item& item) { return is_statement(item) && item.slot == entity_slot; });
  if (entity_slot != Slot::none && offer != items.end()) {
    // After a booking, what the system says of another entity is ignored.
    const Value entity = model_->values[offer->value].folded;
    if (subgoal.is_booked && entity != subgoal.entity) return;
    set_entity(subgoal, entity);
  }
  if (!has_offer(subgoal)) return;
  for (const Item& item : items) {
    if (is_statement(item) && subgoal.asked_slots.contains(item.slot) && subgoal.open_requests.contains(item.slot)) {
      store_answer(subgoal, item.slot, item.value);
    }
  }
}

// Restates each constraint that the turn contradicts. Returns whether there is any.
bool User::correct_constraints(Subgoal& subgoal, Items items, Draws& draws) {
  const ValueTable& values = model_->values;
  bool is_contradicted = false;
  for (const auto [slot, value] : subgoal.get_active_constraints()) {
    // A train's time is a bound, but a taxi's is exact.
    const bool is_bound = subgoal.domain == Domain::train && ValueTable::is_time_bound(slot);
    const auto contradicts = [&](const Item& item) {
      if (item.slot != slot || !(is_statement(item) || item.is_booking_detail())) return false;
      return is_bound ? values.is_outside_bound(slot, value, item.value)
                      : values[item.value].folded != values[value].folded;
    };
    if (std::ranges::none_of(items, contradicts)) continue;
    push_inform(subgoal, slot, value, draws);
    is_contradicted = true;
  }
  return is_contradicted;
}

void User::read_booking(Subgoal& subgoal, Items items, Draws& draws) {
  const bool is_taxi = subgoal.domain == Domain::taxi;
  const SlotMap& details = is_taxi ? subgoal.constraints : subgoal.booking;
  const auto book = std::ranges::find_if(
      items, [](const Item& item) { return item.intent == Intent::book && item.slot == Slot::none; });
  bool is_accepted = book != items.end() && !details.empty() && subgoal.failing_constraints.empty() &&
                     subgoal.stated_slots.contains_all(subgoal.constraints.get_slots()) &&
                     subgoal.stated_slots.contains_all(details.get_slots());
  for (const auto [slot, value] : details) {
    bool is_wrong = false;
    bool is_missing = book != items.end();
    for (const Item& item : items) {
      if (item.slot != slot || !(is_statement(item) || item.is_booking_detail())) continue;
      is_wrong = is_wrong || model_->values[item.value].folded != model_->values[value].folded;
      is_missing = is_missing && !item.is_booking_detail();
    }
    if (is_wrong || (is_missing && subgoal.stated_slots.contains(slot))) push_inform(subgoal, slot, value, draws);
    if (is_wrong) cancel_booking(subgoal);
    is_accepted = is_accepted && !is_wrong && !is_missing;
  }
  if (!is_accepted) return;
  if (!is_taxi) {
    const Table& table = model_->database[subgoal.domain];
    if (!literal::is_ref(book->value) || book->value - literal::first_ref >= table.size()) return;
    subgoal.booked_ref = book->value;
    const Row& row = table[book->value - literal::first_ref];
    set_entity(subgoal, model_->values[row[schemas[subgoal.domain].entity_slot]].folded);
  }
  subgoal.is_booked = true;
}

}  // namespace dialgym::multiwoz
