// A table's cells as the values of slots.
#pragma once

#include <string>
#include <vector>

#include "missing_values.hpp"
#include "table.hpp"

namespace dialgym::data {

inline constexpr std::size_t max_value_bytes = 128;  // Of a name or a constraint's value.
// A column with more distinct numbers than this is a quantity, not a category.
inline constexpr std::size_t max_numeric_values = 12;

enum class Role { name, constraint, request, ignored };
// The treatment of cells with several values.
enum class ListMode { detect, split, keep };

struct Column {
  std::size_t index;  // In the table.
  std::string header;
  std::string slot;
  Role role = Role::request;
  ListMode list_mode = ListMode::detect;
  bool has_range_column = false;          // Another column has the ranges of its numbers.
  MarkerClassification classification{};  // Refers to the table's cells.
  std::vector<std::string> cells{};       // One for each entity; empty if unknown.
  std::vector<std::string> values{};      // The distinct known cells, sorted, in lower case.
};

std::size_t count_known_cells(const Column& column);

// Adds a note to the table if there are any.
void drop_duplicate_rows(Table& table);

// Sets the classification, cells and values of `column`, which depend on whether its role is `name`.
void load_cells(Column& column, const Table& table, const MarkerOverrides& overrides);

// Notes the markers that became unknown values, and a constraint's values that may be mistakes.
void add_value_notes(const Column& column, Table& table);

// Throws BadInput unless every cell of a name or constraint column can be a value in a dialogue act.
void validate_values(const Column& column, const Table& table);

}  // namespace dialgym::data
