// Database searches for a set of constraints.
#pragma once

#include <array>

#include "travel/database.hpp"

namespace dialgym::travel {

// The cheapest row of the other subtask that is tied to row `id`, satisfies `constraints`, and keeps the pair in
// budget.
RowId find_partner(const Database& database, Subtask subtask, RowId id, const GoalConstraints& constraints);

// Empty if `constraints` has no destination.
struct SearchResult {
  static constexpr int max_count = 5;  // Counts saturate at this.

  SearchResult() = default;
  SearchResult(const Database& database, const GoalConstraints& constraints);

  // No trip matches, and the other subtask is not the only cause.
  bool has_no_result(Subtask subtask) const {
    return trips == 0 && (rows[subtask] == 0 || rows[other_subtask(subtask)] > 0);
  }

  std::array<int, 2> rows{};  // Matching rows of each subtask, regardless of the other.
  int trips = 0;              // Flights that also have a partner.
  // The cheapest flight with a partner, and that partner; without a trip, each subtask's cheapest row.
  std::array<RowId, 2> best{};
};

}  // namespace dialgym::travel
