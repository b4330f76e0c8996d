#include "columns.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <dialgym/numbers.hpp>

#include "unicode.hpp"

namespace dialgym::data {
namespace {

std::string format_texts(const std::set<std::string_view>& texts) {
  std::string list;
  for (const std::string_view text : texts) list += format_text("{}'{}'", list.empty() ? "" : ", ", text);
  return format_text("{:.200}", list);
}

// Only the user knows whether 4 and 4.0, or A and A+, are one value.
void note_similar_values(const Column& column, Table& table) {
  std::map<std::string, std::string_view> values_by_key;
  for (const std::string& value : column.values) {
    const std::optional<double> number = parse_number<double>(normalize_compatibility(value));
    const auto [entry, is_new] =
        values_by_key.try_emplace(number ? format_text("{}", *number) : make_slot_name(value), value);
    if (is_new || entry->first.empty()) continue;
    table.notes.push_back(
        format_text("in column '{}', '{}' and '{}' count as two values; if they are one, spell them identically",
                    column.header, entry->second, value));
    return;
  }
}

}  // namespace

std::size_t count_known_cells(const Column& column) {
  return column.cells.size() - std::ranges::count(column.cells, "");
}

void drop_duplicate_rows(Table& table) {
  std::set<std::string> seen_rows;
  std::vector<std::size_t> row_numbers;
  std::erase_if(table.rows, [&](const Row& row) {
    std::string key;
    for (const std::string& cell : row.cells) key += cell + '\t';  // A normalized cell has no tab.
    const bool is_duplicate = !seen_rows.insert(to_lower_case(key)).second;
    if (is_duplicate) row_numbers.push_back(row.number);
    return is_duplicate;
  });
  table.add_note("skipped as a duplicate of an earlier row", row_numbers);
}

void load_cells(Column& column, const Table& table, const MarkerOverrides& overrides) {
  std::set<std::string_view> texts;
  for (const Row& row : table.rows) texts.insert(row.cells[column.index]);
  texts.erase("");
  column.classification = find_markers(texts, column.role == Role::name, overrides);
  const std::set<std::string_view>& markers = column.classification.markers;

  column.cells.clear();
  for (const Row& row : table.rows) {
    const std::string& cell = row.cells[column.index];
    column.cells.push_back(markers.contains(cell) ? "" : cell);
  }
  std::set<std::string> values;
  for (const std::string_view text : texts) {
    if (!markers.contains(text)) values.insert(to_lower_case(text));
  }
  column.values.assign_range(values);
}

void add_value_notes(const Column& column, Table& table) {
  const auto& [markers, ambiguous_values] = column.classification;
  if (!markers.empty()) {
    table.notes.push_back(format_text("in column '{}', read as unknown: {}; --keep TEXT keeps a real value",
                                      column.header, format_texts(markers)));
  }
  if (column.role != Role::constraint) return;
  if (!ambiguous_values.empty()) {
    table.notes.push_back(format_text("in column '{}', kept as values: {}; --unknown TEXT reads one as unknown",
                                      column.header, format_texts(ambiguous_values)));
  }
  note_similar_values(column, table);
}

void validate_values(const Column& column, const Table& table) {
  for (std::size_t row_index = 0; row_index < table.rows.size(); ++row_index) {
    const Row& row = table.rows[row_index];
    const std::string& text = row.cells[column.index];
    const std::string value = to_lower_case(column.cells[row_index]);
    const auto throw_cell_error = [&](std::string_view cause) {
      table.throw_row_error(row.number, format_text("the cell in column '{}' {}", column.header, cause));
    };
    if (value.empty() && column.role == Role::name) {
      throw_cell_error(text.empty() ? "is missing, and every entity needs a name"
                                    : format_text("is '{}', which marks an unknown value, and every entity needs a "
                                                  "name; --keep TEXT keeps a real name",
                                                  text));
    }
    if (value.size() > max_value_bytes) throw_cell_error(format_text("is over the limit of {} bytes", max_value_bytes));
    if (is_one_of(value, {"dontcare", "**none**"}) || (value == "none" && column.role == Role::name)) {
      throw_cell_error(format_text("is '{}', a reserved word; use another value", text));
    }
  }
}

}  // namespace dialgym::data
