// Flights and hotel stays, derived from a corpus's packages.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "dialogue/vocabulary.hpp"
#include "travel/corpus_data.hpp"
#include "travel/ontology.hpp"

namespace dialgym::travel {

// A row's id is its value in acts, so ids start at 1: 0 is dontcare.
using RowId = Value;
inline constexpr RowId no_row = 0;

inline constexpr std::size_t max_party = 20;
inline constexpr std::array<std::string_view, 4> amenity_names{"spa", "parking", "breakfast", "wifi"};  // Rarest first.

// A return flight, or a stay in a hotel. The ids of dates and of stars are in ascending order of their values.
struct Row {
  std::int32_t price = 0;    // Per traveller, in whole dollars.
  std::uint32_t window = 0;  // Equal for rows of the same destination, arrive_date and leave_date.
  Value destination = 0, start_date = 0, end_date = 0, arrive_date = 0, leave_date = 0;
  Value origin = 0, seat = 0;                      // Of a flight.
  Value hotel_name = 0, stars = 0, amenities = 0;  // Of a stay; one bit for each value of amenity.
  Value detail = 0, price_value = 0;
};

// Party and budget are not attributes of a row, so every row satisfies them.
constexpr bool satisfies(const Row& row, SlotId slot, Value value) {
  if (value == dontcare) return true;
  switch (slot) {
    case slot::destination:
      return row.destination == value;
    case slot::origin:
      return row.origin == value;
    case slot::start_date:
      return row.start_date >= value;
    case slot::end_date:
      return row.end_date <= value;
    case slot::seat:
      return row.seat == value;
    case slot::stars:
      return row.stars >= value;
    case slot::amenity:
      return (row.amenities >> value & 1) != 0;
    default:
      return true;
  }
}

// The subtask's constraints that `row` violates.
constexpr SlotSet find_violations(Subtask subtask, const Row& row, const GoalConstraints& constraints) {
  const auto check = [&](auto... slots) {
    return ((satisfies(row, slots, constraints[slots]) ? 0 : slot_bit(slots)) | ...);
  };
  return check(slot::destination, slot::start_date, slot::end_date) |
         (subtask == flight ? check(slot::origin, slot::seat) : check(slot::stars, slot::amenity));
}

class Database {
 public:
  // Throws BadInput if the data exceeds a limit.
  explicit Database(const CorpusData& corpus_data);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  std::size_t size(Subtask subtask) const { return tables_[subtask].rows.size() - 1; }
  const Row& row(Subtask subtask, RowId id) const { return tables_[subtask].rows[id]; }

  // These return rows in ascending order of price.
  std::span<const RowId> rows_at_destination(Subtask subtask, Value destination) const {
    return tables_[subtask].by_destination[destination];
  }
  std::span<const RowId> rows_in_window(Subtask subtask, std::uint32_t window) const {
    return tables_[subtask].by_window[window];
  }
  std::span<const RowId> flights_on_route(Value origin, Value destination) const;

  // The budget per traveller.
  std::int32_t unit_budget(const GoalConstraints& constraints) const {
    if (constraints[slot::budget] == dontcare) return std::numeric_limits<std::int32_t>::max();
    return budgets_[constraints[slot::budget] - 1U] / std::max<std::int32_t>(1, constraints[slot::party]);
  }

  // These round a bound outward to the nearest slot value, so that no allowed row is excluded.
  Value round_start_date(const std::string& date) const;
  Value round_end_date(const std::string& date) const;
  Value round_budget(double dollars) const;
  Value round_stars(double stars) const;

 private:
  struct Table {
    std::vector<Row> rows{Row{}};
    std::vector<std::vector<RowId>> by_destination, by_window;
  };

  void build_vocabulary(const CorpusData& corpus_data);
  void split_packages(const CorpusData& corpus_data);
  void build_index(Subtask subtask, std::size_t window_count);

  Strings dates_;
  std::vector<double> stars_;
  std::vector<std::int32_t> budgets_;
  Vocabulary vocabulary_;
  std::array<Table, 2> tables_;
  std::vector<std::vector<RowId>> flights_by_origin_;  // For each destination, in the order of origins.
};

}  // namespace dialgym::travel
