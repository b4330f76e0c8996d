#include "travel/tracker.hpp"

namespace dialgym::travel {

void Tracker::update(const Act& system, std::span<const Hypothesis> nbest) {
  track_acts(system, nbest);
  if (!update_search() && (system.type == offer_act || system.type == book_act)) validate_selections();
}

bool Tracker::update_search() {
  const GoalConstraints accepted = to_goal_constraints(accepted_values());
  if (accepted == constraints_) return false;
  constraints_ = accepted;
  matches_ = SearchResult(*database_, constraints_);
  validate_selections();
  return true;
}

void Tracker::validate_selections() {
  for (const Subtask subtask : subtasks) {
    if (!bookings()[subtask]) continue;
    SelectionStatus& status = statuses_[subtask];
    status.conflicts = bookings().find_violations(*database_, subtask, constraints_);
    partners_[subtask] = find_partner(*database_, subtask, bookings()[subtask].row, constraints_);
    status.blocks_other = partners_[subtask] == no_row;
    status.is_valid = status.conflicts == 0 && (!status.blocks_other || matches_.trips == 0);
  }
  // If the two selections are incompatible, the older one is invalid.
  if (statuses_[flight].is_valid && statuses_[hotel].is_valid &&
      (!bookings().is_tied(*database_) || bookings().price(*database_) > database_->unit_budget(constraints_))) {
    statuses_[other_subtask(bookings().latest)].is_valid = false;
  }
}

}  // namespace dialgym::travel
