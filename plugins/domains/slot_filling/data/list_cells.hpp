// Cells with several values, such as "black; red". A database cell holds one value, so an entity gets a row for each.
#pragma once

#include <map>

#include "columns.hpp"

namespace dialgym::data {

// The separator at which to split the cells of a column, or 0. Adds a note if they are split, or if they look like
// lists and are not. Throws BadInput if the column's `list_mode` is `split` and it has no separator.
char choose_list_separator(const Column& column, Table& table);

// Replaces each row by one for each combination of its values in the columns, which are then out of date.
// Throws BadInput if the table would exceed its limits.
void split_rows(Table& table, const std::map<const Column*, char>& separators);

}  // namespace dialgym::data
