// The system acts that name a flight or a stay.
#pragma once

#include "travel/booking_state.hpp"

namespace dialgym::travel {

// States the row, the party, and every attribute of the row but its detail slot.
void make_offer(const Database& database, Subtask subtask, const Selection& selection, Act& act);
void make_detail_inform(const Database& database, Subtask subtask, const Selection& selection, Act& act);
void make_booking(Subtask subtask, const Selection& selection, Act& act);

// For the hard settings: renames the items of an act about a stay to the hotel's own slots.
void rename_hotel_slots(Act& act);

}  // namespace dialgym::travel
