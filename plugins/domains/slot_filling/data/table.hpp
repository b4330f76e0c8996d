// A table of text cells, from a file of any format.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/error.hpp>

namespace dialgym::data {

inline constexpr std::size_t max_table_bytes = 32 << 20;
inline constexpr std::size_t max_rows = 50'000;
inline constexpr std::size_t max_columns = 1000;

struct Row {
  std::size_t number = 0;  // From 1, in the table's `row_unit`.
  std::vector<std::string> cells{};
  std::vector<std::size_t> multiline_cells{};  // The indexes of cells whose lines were joined with spaces.
};

struct Table {
  // Throws BadInput past max_rows.
  void add_row(Row row);
  // "TEXT: line 4", or "TEXT: lines 4, 9, 11, 12, 15 and 20 more". Adds nothing if `row_numbers` is empty.
  void add_note(std::string_view text, const std::vector<std::size_t>& row_numbers);
  // "hotels.csv, line 4"
  std::string format_location(std::size_t row_number) const;
  [[noreturn]] void throw_row_error(std::size_t row_number, std::string_view cause) const;

  std::string source;         // The file's path.
  std::string_view row_unit;  // "line", "record" or "row".
  std::vector<std::string> header{};
  std::vector<Row> rows{};               // At least one, each as wide as the header.
  std::set<std::size_t> list_columns{};  // The indexes of columns that have a cell with several items.
  std::vector<std::string> notes{};      // For the user: what was skipped or assumed.
};

// A floating-point number of a typed format as a cell: 4.0 is "4".
std::string format_number(double number);

}  // namespace dialgym::data
