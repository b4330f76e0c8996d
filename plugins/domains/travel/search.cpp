#include "travel/search.hpp"

namespace dialgym::travel {

RowId find_partner(const Database& database, Subtask subtask, RowId id, const GoalConstraints& constraints) {
  const Row& own = database.row(subtask, id);
  const std::int32_t remaining = database.unit_budget(constraints) - own.price;
  for (const RowId candidate : database.rows_in_window(other_subtask(subtask), own.window)) {
    const Row& row = database.row(other_subtask(subtask), candidate);
    if (row.price > remaining) break;
    if (find_violations(other_subtask(subtask), row, constraints) == 0) return candidate;
  }
  return no_row;
}

SearchResult::SearchResult(const Database& database, const GoalConstraints& constraints) {
  const Value destination = constraints[slot::destination];
  const Value origin = constraints[slot::origin];
  const std::int32_t unit_budget = database.unit_budget(constraints);
  for (const RowId id : database.rows_at_destination(hotel, destination)) {
    const Row& row = database.row(hotel, id);
    if (row.price > unit_budget || rows[hotel] == max_count) break;
    if (find_violations(hotel, row, constraints) == 0 && rows[hotel]++ == 0) best[hotel] = id;
  }
  for (const RowId id : origin == dontcare ? database.rows_at_destination(flight, destination)
                                           : database.flights_on_route(origin, destination)) {
    const Row& row = database.row(flight, id);
    if (row.price > unit_budget || trips == max_count || (rows[hotel] == 0 && rows[flight] == max_count)) break;
    if (find_violations(flight, row, constraints) != 0) continue;
    if (rows[flight] == 0) best[flight] = id;
    rows[flight] = std::min(rows[flight] + 1, max_count);
    const RowId stay = find_partner(database, flight, id, constraints);
    if (stay != no_row && trips++ == 0) best = {id, stay};
  }
}

}  // namespace dialgym::travel
