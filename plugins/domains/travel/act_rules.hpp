// The rules for a system act that an agent wrote. None depends on a belief, so a dialogue replays from its acts.
#pragma once

#include "travel/booking_state.hpp"

namespace dialgym::travel {

// Moves the row and the party to the front, where BookingState expects them. Throws BadInput for an offer or a booking
// that lacks either.
void order_selection_items(Act& act);

// Calls order_selection_items, and throws BadInput with the rule that `act` breaks.
void check_system_act(Act& act, const Database& database, const BookingState& bookings, bool is_hard);

// The subtask that an offer, an inform, a booking or a no_result is about. `act` must be valid.
Subtask get_act_subtask(const Act& act);

// `act` must be valid.
SummaryAction find_nearest_summary_action(const Act& act);

}  // namespace dialgym::travel
