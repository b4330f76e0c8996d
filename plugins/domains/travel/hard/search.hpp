// Searches of the hard settings. Each reads one subtask's slots, and ignores the other subtask.
#pragma once

#include <array>

#include "travel/booking_state.hpp"

namespace dialgym::travel::hard {

inline constexpr std::array<SlotId, 2> city_slot{slot::destination, slot::hotel_city};
inline constexpr std::array<SlotId, 2> party_slot{slot::party, slot::guests};

struct Matches {
  int count = 0;  // Saturates at SearchResult::max_count.
  RowId cheapest = no_row;
};

// Empty if `values` lacks the subtask's city.
Matches search_rows(const Database& database, Subtask subtask, const SlotValues& values);

// The matching flight after `current`, in the order of price, whose dates neither `current` nor a cheaper match has.
RowId find_alternative_flight(const Database& database, RowId current, const SlotValues& values);

// The subtask's slots that `selection` violates.
SlotSet find_conflicts(const Database& database, Subtask subtask, const Selection& selection, const SlotValues& values);

}  // namespace dialgym::travel::hard
