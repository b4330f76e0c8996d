// Binning a numeric column into labelled ranges, which users can search by.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "columns.hpp"

namespace dialgym::data {

// A range includes its lower bound and excludes its upper bound.
struct RangeSpec {
  std::string column;
  std::vector<double> bounds{};       // Ascending. Empty to choose ranges with about equally many rows.
  std::vector<std::string> labels{};  // One more than the bounds. Empty for "under 50", "50 to 100", "100 or more".
};

// COLUMN, COLUMN=50:100, COLUMN=cheap:moderate:expensive or COLUMN=cheap:50:moderate:100:expensive. Throws BadInput.
RangeSpec parse_range_spec(const std::string& text);

// The label of each row's range; empty for an unknown cell. Adds a note with the ranges. Throws BadInput.
std::vector<std::string> assign_range_labels(RangeSpec spec, const Column& column, Table& table,
                                             std::string_view decimal_mark);

// Adds a note if the column has many distinct numbers.
void suggest_ranges(const Column& column, Table& table, std::string_view decimal_mark);

}  // namespace dialgym::data
