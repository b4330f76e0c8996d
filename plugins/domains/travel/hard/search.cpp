#include "travel/hard/search.hpp"

#include <algorithm>
#include <span>

#include <boost/container/small_vector.hpp>

#include "travel/search.hpp"

namespace dialgym::travel::hard {
namespace {

// One subtask's values as constraints on a row.
class RowConstraints {
 public:
  RowConstraints(const Database& database, Subtask subtask, const SlotValues& values)
      : database_(database), subtask_(subtask), values_(values), constraints_(to_goal_constraints(values)) {
    if (subtask == hotel) {
      constraints_[slot::destination] = values[slot::hotel_city];
      constraints_[slot::party] = values[slot::guests];
      constraints_[slot::start_date] = constraints_[slot::end_date] = dontcare;
    }
    unit_budget_ = database.unit_budget(constraints_);
  }

  // Includes every match, in ascending order of price.
  std::span<const RowId> get_candidates() const {
    const Value origin = subtask_ == flight ? constraints_[slot::origin] : dontcare;
    return origin == dontcare ? database_.rows_at_destination(subtask_, constraints_[slot::destination])
                              : database_.flights_on_route(origin, constraints_[slot::destination]);
  }

  SlotSet find_violated_slots(RowId id) const {
    const Row& row = database_.row(subtask_, id);
    const SlotSet slots =
        find_violations(subtask_, row, constraints_) | (row.price > unit_budget_ ? slot_bit(slot::budget) : 0);
    if (subtask_ == flight) return slots;
    return to_hotel_slots(slots) | check_value(slot::check_in, row.arrive_date) |
           check_value(slot::check_out, row.leave_date);
  }

  SlotSet check_value(SlotId slot, Value value) const {
    return values_[slot] == dontcare || values_[slot] == value ? 0 : slot_bit(slot);
  }

 private:
  const Database& database_;
  Subtask subtask_;
  const SlotValues& values_;
  GoalConstraints constraints_;
  std::int32_t unit_budget_;
};

}  // namespace

Matches search_rows(const Database& database, Subtask subtask, const SlotValues& values) {
  const RowConstraints constraints(database, subtask, values);
  Matches matches;
  for (const RowId id : constraints.get_candidates()) {
    if (constraints.find_violated_slots(id) != 0) continue;
    if (matches.count == 0) matches.cheapest = id;
    if (++matches.count == SearchResult::max_count) break;
  }
  return matches;
}

// The ids of one destination's rows ascend with their prices.
RowId find_alternative_flight(const Database& database, RowId current, const SlotValues& values) {
  const RowConstraints constraints(database, flight, values);
  boost::container::small_vector<std::uint32_t, 32> windows{database.row(flight, current).window};
  for (const RowId id : constraints.get_candidates()) {
    const std::uint32_t window = database.row(flight, id).window;
    if (constraints.find_violated_slots(id) != 0 || std::ranges::contains(windows, window)) continue;
    if (id > current) return id;
    windows.push_back(window);
  }
  return no_row;
}

SlotSet find_conflicts(const Database& database, Subtask subtask, const Selection& selection,
                       const SlotValues& values) {
  const RowConstraints constraints(database, subtask, values);
  return constraints.find_violated_slots(selection.row) | constraints.check_value(party_slot[subtask], selection.party);
}

}  // namespace dialgym::travel::hard
