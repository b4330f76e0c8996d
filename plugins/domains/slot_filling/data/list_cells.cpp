#include "list_cells.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "unicode.hpp"

namespace dialgym::data {
namespace {

// Without empty items, and without duplicates in any letter case. An unknown cell has one empty item.
std::vector<std::string> split_cell(std::string_view cell, char separator) {
  std::vector<std::string> items;
  std::set<std::string> seen;
  const bool is_bracketed = cell.starts_with('[') && cell.ends_with(']');  // As pandas writes a list.
  if (is_bracketed) cell = cell.substr(1, cell.size() - 2);
  for (const auto part : cell | std::views::split(separator)) {
    std::string item = normalize_cell(std::string_view(part));
    if (is_bracketed && item.size() > 1 && item.front() == item.back() && is_one_of(item.substr(0, 1), {"'", "\""})) {
      item = item.substr(1, item.size() - 2);
    }
    if (!item.empty() && seen.insert(to_lower_case(item)).second) items.push_back(std::move(item));
  }
  if (items.empty()) items.emplace_back();
  return items;
}

struct ListEvidence {
  std::string example{};             // A cell with several items; empty if there is none.
  bool has_shared_item = false;      // Two different cells have an item in common.
  bool has_standalone_item = false;  // An item is also a whole cell.
};

ListEvidence find_list_evidence(const Column& column, char separator) {
  ListEvidence evidence;
  std::set<std::string> seen_items;
  for (const std::string& value : column.values) {
    if (!value.contains(separator)) continue;
    const std::vector<std::string> items = split_cell(value, separator);
    if (items.size() < 2) continue;
    if (evidence.example.empty()) evidence.example = value;
    for (const std::string& item : items) {
      if (std::ranges::binary_search(column.values, item)) return {value, true, true};
      if (!seen_items.insert(item).second) evidence.has_shared_item = true;
    }
  }
  return evidence;
}

void report_multiline_cells(const Column& column, Table& table) {
  std::vector<std::size_t> row_numbers;
  for (const Row& row : table.rows) {
    if (std::ranges::contains(row.multiline_cells, column.index)) row_numbers.push_back(row.number);
  }
  table.add_note(format_text("in column '{}', the lines of a cell are joined into one value; to give several values, "
                             "separate them with ';'",
                             column.header),
                 row_numbers);
}

void report_other_separators(const Column& column, Table& table, char used_separator) {
  for (const char separator : std::string_view(";|,/")) {
    if (separator == used_separator) continue;
    const ListEvidence evidence = find_list_evidence(column, separator);
    if (!evidence.has_standalone_item) continue;
    table.notes.push_back(
        format_text("in column '{}', a cell such as '{:.60}' is not split at '{}'; use '{}' throughout", column.header,
                    evidence.example, separator, used_separator));
  }
}

}  // namespace

char choose_list_separator(const Column& column, Table& table) {
  if (column.list_mode == ListMode::keep) return 0;
  const bool is_constraint = column.role == Role::constraint;
  const bool is_json_list = is_constraint && table.list_columns.contains(column.index);
  if (is_constraint) report_multiline_cells(column, table);
  for (const char separator : std::string_view(is_json_list ? "," : ";|,/")) {
    const auto [example, has_shared_item, has_standalone_item] = find_list_evidence(column, separator);
    if (example.empty()) continue;
    // Commas and slashes are common within one value, as in "Portland, Oregon" and "AC/DC".
    const bool is_list_separator = separator == ';' || separator == '|';
    if (column.list_mode == ListMode::split || is_json_list ||
        (is_constraint && is_list_separator && has_standalone_item)) {
      table.notes.push_back(
          format_text("in column '{}', a cell such as '{:.60}' is split at '{}', and its entity matches each value; "
                      "--no-split {} keeps "
                      "the cell as one value",
                      column.header, example, separator, column.slot));
      report_other_separators(column, table, separator);
      return separator;
    }
    if (is_constraint ? is_list_separator || has_shared_item : is_list_separator && has_shared_item) {
      table.notes.push_back(format_text(
          "in column '{}', a cell such as '{:.60}' is one value; with --split {}, users search by each of its parts",
          column.header, example, column.slot));
      return 0;
    }
  }
  if (column.list_mode != ListMode::split) return 0;
  throw BadInput("--split: no cell of column '{}' has several values with one of ; | , / between them", column.header);
}

void split_rows(Table& table, const std::map<const Column*, char>& separators) {
  std::vector<Row> rows;
  double row_count = 0, byte_count = 0;
  for (std::size_t row_index = 0; row_index < table.rows.size(); ++row_index) {
    Row row = table.rows[row_index];
    std::vector<std::pair<std::size_t, std::vector<std::string>>> items_by_column;
    double combination_count = 1;
    for (const auto& [column, separator] : separators) {
      if (column->cells[row_index].empty()) continue;  // A marker such as "n/a" is not split.
      const auto& items =
          items_by_column.emplace_back(column->index, split_cell(column->cells[row_index], separator)).second;
      combination_count *= static_cast<double>(items.size());
    }
    row_count += combination_count;
    for (const std::string& cell : row.cells)
      byte_count += (combination_count - 1) * static_cast<double>(cell.size() + 1);
    if (row_count > max_rows || byte_count > max_table_bytes) {
      table.throw_row_error(
          row.number, format_text("with a row for each combination of a cell's values, the table exceeds the limit of "
                                  "{} rows or {} MB; give --no-split or --ignore for a column",
                                  max_rows, max_table_bytes >> 20));
    }
    for (std::size_t combination = 0; combination < static_cast<std::size_t>(combination_count); ++combination) {
      for (std::size_t remaining = combination; const auto& [index, items] : items_by_column) {
        row.cells[index] = items[remaining % items.size()];
        remaining /= items.size();
      }
      rows.push_back(row);
    }
  }
  table.rows = std::move(rows);
}

}  // namespace dialgym::data
