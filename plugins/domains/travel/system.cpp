#include "travel/system.hpp"

#include "travel/system_acts.hpp"

namespace dialgym::travel {
namespace {

// A slot whose top belief reaches this is not requested again.
constexpr double confidence_threshold = 0.8;

// The last of the subtask's constraints whose removal gives a matching trip, or else the destination.
SlotId find_blocking_slot(Subtask subtask, const GoalConstraints& constraints, const Database& database) {
  for (SlotId slot = constraint_count - 1; slot != slot::destination; --slot) {
    if (constraints[slot] == dontcare || slot == slot::party || (get_constraint_slots(subtask) & slot_bit(slot)) == 0) {
      continue;
    }
    GoalConstraints relaxed = constraints;
    relaxed[slot] = dontcare;
    if (SearchResult(database, relaxed).trips > 0) return slot;
  }
  return slot::destination;
}

}  // namespace

bool is_allowed(SummaryAction summary_action, const Tracker& tracker) {
  const Subtask subtask = summary_action.subtask();
  switch (summary_action.kind) {
    case ActionKind::request:
      return tracker.belief(summary_action.argument).top().probability < confidence_threshold;
    case ActionKind::confirm:
      return tracker.belief(summary_action.argument).top().probability > 0;
    case ActionKind::offer:
      return tracker.is_known(slot::party) && !tracker.status(subtask).is_valid && tracker.candidate(subtask) != no_row;
    case ActionKind::inform:
      return static_cast<bool>(tracker.bookings()[subtask]);
    case ActionKind::book:
      return tracker.status(subtask).is_valid && !tracker.bookings()[subtask].booked;
    case ActionKind::suggest:
    case ActionKind::no_result:
      return tracker.is_known(slot::destination) && tracker.matches().has_no_result(subtask);
    case ActionKind::reqmore:
      return true;
    case ActionKind::close:
      return tracker.bookings().is_booked();
  }
  return false;
}

void execute(SummaryAction summary_action, const Tracker& tracker, const Database& database, Act& act) {
  const Subtask subtask = summary_action.subtask();
  const GoalConstraints& constraints = tracker.constraints();
  const auto add = [&](auto... item) { act.items.emplace_back(item...); };
  act.set(kind_acts[std::to_underlying(summary_action.kind)]);
  switch (summary_action.kind) {
    case ActionKind::request:
      add(summary_action.argument);
      break;
    case ActionKind::confirm:
      add(summary_action.argument, tracker.belief(summary_action.argument).top().value);
      break;
    case ActionKind::offer:
      make_offer(database, subtask, {tracker.candidate(subtask), constraints[slot::party]}, act);
      break;
    case ActionKind::inform:
      make_detail_inform(database, subtask, tracker.bookings()[subtask], act);
      break;
    case ActionKind::book:
      make_booking(subtask, tracker.bookings()[subtask], act);
      break;
    case ActionKind::suggest: {
      const SlotId slot = find_blocking_slot(subtask, constraints, database);
      add(slot, constraints[slot], true);
      break;
    }
    case ActionKind::no_result:
      add(id_slot[subtask]);
      // If the subtask has matching rows, the other subtask's constraints are part of the cause.
      for (SlotSet remaining = tracker.matches().rows[subtask] == 0 ? get_constraint_slots(subtask) : all_constraints;
           remaining != 0;) {
        if (const SlotId slot = pop_first_slot(remaining); tracker.is_known(slot)) add(slot, constraints[slot]);
      }
      break;
    case ActionKind::reqmore:
    case ActionKind::close:
      break;
  }
}

// An offer or a no-result elicits up to two corrections, so the policy requests only the slots that an offer requires.
// It books nothing until both offers are valid.
SummaryAction select_expert_action(const Tracker& tracker) {
  constexpr double request_threshold = 0.5;
  constexpr double satisfaction_threshold = 0.1;  // An objection is rarely misrecognised as thanks.
  using enum ActionKind;

  for (const SlotId slot : {slot::destination, slot::party}) {
    if (!tracker.is_known(slot)) return {request, slot};
  }
  for (const Subtask subtask : subtasks) {
    if (tracker.bookings()[subtask] && tracker.feedback(subtask).request_probability > request_threshold) {
      return {inform, subtask};
    }
  }
  if (tracker.matches().trips == 0) return {no_result, is_allowed({no_result, flight}, tracker) ? flight : hotel};

  const Subtask latest = tracker.bookings().latest;
  for (const Subtask subtask : {latest, other_subtask(latest)}) {
    if (is_allowed({offer, subtask}, tracker)) return {offer, subtask};
  }
  for (const Subtask subtask : {latest, other_subtask(latest)}) {
    if (is_allowed({book, subtask}, tracker)) return {book, subtask};
  }
  const bool satisfied =
      tracker.act_type_score(ActType::thankyou) + tracker.act_type_score(ActType::bye) > satisfaction_threshold;
  return {satisfied && is_allowed({close}, tracker) ? close : reqmore};
}

}  // namespace dialgym::travel
