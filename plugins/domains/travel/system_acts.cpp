#include "travel/system_acts.hpp"

namespace dialgym::travel {

void make_offer(const Database& database, Subtask subtask, const Selection& selection, Act& act) {
  const Row& row = database.row(subtask, selection.row);
  const auto add = [&](SlotId slot, Value value) { act.items.emplace_back(slot, value); };
  act.set(offer_act, Item(id_slot[subtask], selection.row), Item(slot::party, selection.party));
  if (subtask == flight) {
    add(slot::origin, row.origin);
    add(slot::seat, row.seat);
    add(slot::start_date, row.start_date);
    add(slot::end_date, row.end_date);
  } else {
    add(slot::hotel_name, row.hotel_name);
    add(slot::stars, row.stars);
    for (Value amenity = 1; amenity <= Value{amenity_names.size()}; ++amenity) {
      if (satisfies(row, slot::amenity, amenity)) add(slot::amenity, amenity);
    }
  }
  add(slot::destination, row.destination);
  add(slot::arrive_date, row.arrive_date);
  add(slot::leave_date, row.leave_date);
  add(slot::price, row.price_value);
}

void make_detail_inform(const Database& database, Subtask subtask, const Selection& selection, Act& act) {
  act.set(ActType::inform, Item(id_slot[subtask], selection.row),
          Item(detail_slot[subtask], database.row(subtask, selection.row).detail));
}

void make_booking(Subtask subtask, const Selection& selection, Act& act) {
  act.set(book_act, Item(id_slot[subtask], selection.row), Item(slot::party, selection.party));
}

void rename_hotel_slots(Act& act) {
  if (find_subtask(act) != hotel) return;
  for (Item& item : act.items) {
    if (item.slot == slot::destination) item.slot = slot::hotel_city;
    if (item.slot == slot::party) item.slot = slot::guests;
    if (item.slot == slot::arrive_date) item.slot = slot::check_in;
    if (item.slot == slot::leave_date) item.slot = slot::check_out;
  }
}

}  // namespace dialgym::travel
