// The database as one table of text, for agents that choose full acts: the flights, then the stays.
#pragma once

#include <span>

#include <dialgym/abi/acts.h>

#include "travel/database.hpp"

namespace dialgym::travel {

// As dg_query_function. A row that lacks a constrained column does not match. Throws BadInput for an unknown column.
void query_rows(const Database& database, std::span<const dg_field> constraints, dg_row_sink rows);

}  // namespace dialgym::travel
