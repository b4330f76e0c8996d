// The offers and bookings so far. They follow from the system's acts, so the user and the tracker each keep a copy.
#pragma once

#include <array>
#include <optional>

#include "travel/database.hpp"

namespace dialgym::travel {

struct Selection {
  RowId row = no_row;
  Value party = 0;
  bool booked = false;

  explicit operator bool() const { return row != no_row; }
};

// The subtask that a system act names with its first item.
inline std::optional<Subtask> find_subtask(const Act& act) {
  for (const Subtask subtask : subtasks) {
    if (!act.items.empty() && act.items.front().slot == id_slot[subtask]) return subtask;
  }
  return std::nullopt;
}

struct BookingState {
  // An offer's or a booking's first items are its row and its party. It replaces the subtask's earlier selection.
  void update(const Act& system) {
    if (system.type != offer_act && system.type != book_act) return;
    latest = system.items[0].slot == slot::flight_id ? flight : hotel;
    selections[latest] = {system.items[0].value, system.items[1].value, system.type == book_act};
  }

  const Selection& operator[](Subtask subtask) const { return selections[subtask]; }
  bool is_booked() const { return selections[flight].booked && selections[hotel].booked; }

  // Same city, same party, check-in on the day of arrival, and check-out on the day of the return flight.
  bool is_tied(const Database& database) const {
    return selections[flight] && selections[hotel] && selections[flight].party == selections[hotel].party &&
           database.row(flight, selections[flight].row).window == database.row(hotel, selections[hotel].row).window;
  }

  // Per traveller.
  std::int32_t price(const Database& database) const {
    return database.row(flight, selections[flight].row).price + database.row(hotel, selections[hotel].row).price;
  }

  // The constraints that the subtask's selection violates, regardless of the other subtask.
  SlotSet find_violations(const Database& database, Subtask subtask, const GoalConstraints& constraints) const {
    const Row& row = database.row(subtask, selections[subtask].row);
    const bool party_differs =
        constraints[slot::party] != dontcare && constraints[slot::party] != selections[subtask].party;
    return travel::find_violations(subtask, row, constraints) | (party_differs ? slot_bit(slot::party) : 0) |
           (row.price > database.unit_budget(constraints) ? slot_bit(slot::budget) : 0);
  }

  std::array<Selection, 2> selections{};
  Subtask latest = flight;
};

}  // namespace dialgym::travel
