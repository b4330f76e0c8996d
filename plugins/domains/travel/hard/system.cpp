#include "travel/hard/system.hpp"

#include "travel/system_acts.hpp"

namespace dialgym::travel::hard {

bool is_allowed(Action action, const Tracker& tracker) {
  const Subtask subtask = action.subtask();
  switch (action.kind) {
    case Kind::confirm:
      return tracker.belief(action.argument).top().probability > 0;
    case Kind::carry_over:
      return tracker.get_carried_value(action.argument) != dontcare;
    case Kind::offer:
      return tracker.is_known(party_slot[subtask]) && tracker.matches(subtask).count > 0;
    case Kind::alternative:
      return tracker.is_known(slot::party) && tracker.alternative_flight() != no_row;
    case Kind::inform:
      return static_cast<bool>(tracker.bookings()[subtask]);
    case Kind::book:
      return tracker.bookings()[subtask] && !tracker.bookings()[subtask].booked;
    case Kind::no_result:
      return tracker.is_known(city_slot[subtask]) && tracker.matches(subtask).count == 0;
    default:
      return true;
  }
}

void execute(Action action, const Tracker& tracker, const Database& database, Act& act) {
  const Subtask subtask = action.subtask();
  switch (action.kind) {
    case Kind::request:
      return act.set(ActType::request, Item(action.argument));
    case Kind::confirm:
      return act.set(ActType::confirm, Item(action.argument, tracker.belief(action.argument).top().value));
    case Kind::carry_over:
      return act.set(ActType::confirm, Item(action.argument, tracker.get_carried_value(action.argument)));
    case Kind::offer:
    case Kind::alternative: {
      const RowId row = action.kind == Kind::offer ? tracker.matches(subtask).cheapest : tracker.alternative_flight();
      make_offer(database, subtask, {row, tracker.accepted_value(party_slot[subtask])}, act);
      return rename_hotel_slots(act);
    }
    case Kind::inform:
      return make_detail_inform(database, subtask, tracker.bookings()[subtask], act);
    case Kind::book:
      make_booking(subtask, tracker.bookings()[subtask], act);
      return rename_hotel_slots(act);
    case Kind::no_result:
      act.set(no_result_act, Item(id_slot[subtask]));
      for (SlotSet remaining = get_hard_constraint_slots(subtask); remaining != 0;) {
        const SlotId slot = pop_first_slot(remaining);
        if (tracker.is_known(slot)) act.items.emplace_back(slot, tracker.accepted_value(slot));
      }
      return;
    case Kind::suggest:
    case Kind::reqmore:
    case Kind::close:
      return act.set(kind_acts[std::to_underlying(action.kind)]);
  }
}

}  // namespace dialgym::travel::hard
