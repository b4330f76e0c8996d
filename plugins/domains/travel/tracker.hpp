// The system's dialogue state: the tracked beliefs, and the results of searching the database with them.
#pragma once

#include <array>
#include <span>

#include "travel/belief_tracker.hpp"
#include "travel/search.hpp"

namespace dialgym::travel {

// How a subtask's latest offer or booking compares with the believed constraints.
struct SelectionStatus {
  SlotSet conflicts = 0;      // The believed constraints that it violates.
  bool blocks_other = false;  // It leaves the other subtask without a match.
  bool is_valid = false;      // It is consistent with the believed constraints.
};

class Tracker : public BeliefTracker {
 public:
  explicit Tracker(const Database& database) : database_(&database) {}

  void update(const Act& system, std::span<const Hypothesis> nbest);
  // Searches again if an accepted value changed, and returns whether one did. Call it after set_slot_belief.
  bool update_search();

  // The accepted values.
  const GoalConstraints& constraints() const { return constraints_; }
  const SearchResult& matches() const { return matches_; }
  const SelectionStatus& status(Subtask subtask) const { return statuses_[subtask]; }
  bool is_done(Subtask subtask) const { return bookings()[subtask].booked && statuses_[subtask].is_valid; }
  // The row to offer next. It is tied to the other subtask's selection, if that is valid.
  RowId candidate(Subtask subtask) const {
    return statuses_[other_subtask(subtask)].is_valid ? partners_[other_subtask(subtask)] : matches_.best[subtask];
  }

 private:
  void validate_selections();

  const Database* database_;
  GoalConstraints constraints_{};
  SearchResult matches_;
  std::array<SelectionStatus, 2> statuses_{};
  std::array<RowId, 2> partners_{};  // Of each subtask's selection.
};

}  // namespace dialgym::travel
