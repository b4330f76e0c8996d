// A column's cells as numbers, as people write them: "$1,200.50", "1.200,50 €", "45 kg".
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "columns.hpp"

namespace dialgym::data {

// One for each row; empty for an unknown cell. `decimal_mark` is "point", "comma", or empty for whichever fits all
// cells. Throws BadInput if a cell is no number, if the cells have different units, or if both marks fit and disagree.
std::vector<std::optional<double>> parse_numeric_cells(const Column& column, const Table& table,
                                                       std::string_view decimal_mark);

}  // namespace dialgym::data
