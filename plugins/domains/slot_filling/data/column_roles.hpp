// Which of a table's columns names the entities, which users search by, and which they only request.
#pragma once

#include <string>
#include <vector>

#include "columns.hpp"
#include "data/host.hpp"

namespace dialgym::data {

// Columns are given by header or by slot name. An empty name or list of constraints is chosen from the table.
struct ColumnOptions {
  std::string name_column;
  std::vector<std::string> constraint_columns, ignored_columns;
  std::vector<std::string> split_columns, unsplit_columns;
  std::vector<std::string> ranges;  // For parse_range_spec.
  std::string decimal_mark;         // For parse_numeric_cells.
  MarkerOverrides markers;
};

// Drops duplicate rows, adds a column for each of the `ranges`, splits the rows with lists, and adds notes to the
// table, which must outlive the columns. Throws BadInput.
std::vector<Column> assign_column_roles(const Host& host, Table& table, const ColumnOptions& options);

}  // namespace dialgym::data
