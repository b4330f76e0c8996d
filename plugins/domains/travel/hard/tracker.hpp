// The system's dialogue state in the hard settings: the tracked beliefs, and a separate search for each subtask.
#pragma once

#include <array>
#include <span>

#include "travel/belief_tracker.hpp"
#include "travel/hard/search.hpp"

namespace dialgym::travel::hard {

class Tracker : public BeliefTracker {
 public:
  explicit Tracker(const Database& database) : database_(&database) {}

  void update(const Act& system, std::span<const Hypothesis> nbest);
  // Call it after set_slot_belief.
  void update_searches(bool has_new_selection = false);

  const Matches& matches(Subtask subtask) const { return matches_[subtask]; }
  // Or no_row, also before the first offer of a flight.
  RowId alternative_flight() const { return alternative_flight_; }
  // The accepted values that the subtask's selection violates.
  SlotSet conflicts(Subtask subtask) const { return conflicts_[subtask]; }
  bool is_valid(Subtask subtask) const { return bookings()[subtask] && conflicts_[subtask] == 0; }
  bool is_tied() const { return bookings().is_tied(*database_); }
  // Both subtasks have a selection, and their total price exceeds the accepted budget.
  bool is_over_budget() const;
  // The subtask's latest no_result stated the values that are accepted now, apart from the hotel's dates.
  bool is_reported(Subtask subtask) const;
  // The slots that the system has requested or confirmed.
  SlotSet asked_slots() const { return asked_slots_; }
  // The value that the other subtask implies for one of carried_slots, or dontcare.
  Value get_carried_value(SlotId slot) const;

 private:
  const Database* database_;
  SlotSet asked_slots_ = 0;
  SlotValues searched_values_{};
  std::array<Matches, 2> matches_{};
  RowId alternative_flight_ = no_row;
  std::array<SlotSet, 2> conflicts_{};
  std::array<SlotValues, 2> reported_values_{};
};

}  // namespace dialgym::travel::hard
