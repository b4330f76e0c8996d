#include "travel/query.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <dialgym/error.hpp>

namespace dialgym::travel {
namespace {

// The cells of a column are values of `slot`. Without a `member`, they are the row's id, or an amenity's flag.
struct Column {
  const char* name;
  std::optional<Subtask> subtask;  // None if both have the column.
  SlotId slot;
  Value Row::* member = nullptr;
  Value amenity = dontcare;
};

constexpr const char* subtask_column = "subtask";
constexpr std::array<const char*, 2> flag_texts{"false", "true"};
constexpr auto columns = std::to_array<Column>({
    {"flight", flight, slot::flight_id},
    {"stay", hotel, slot::stay_id},
    {"hotel", hotel, slot::hotel_name, &Row::hotel_name},
    {"origin", flight, slot::origin, &Row::origin},
    {"destination", std::nullopt, slot::destination, &Row::destination},
    {"start_date", flight, slot::start_date, &Row::start_date},
    {"arrive_date", std::nullopt, slot::arrive_date, &Row::arrive_date},
    {"leave_date", std::nullopt, slot::leave_date, &Row::leave_date},
    {"end_date", flight, slot::end_date, &Row::end_date},
    {"seat", flight, slot::seat, &Row::seat},
    {"departure_time", flight, slot::departure_time, &Row::detail},
    {"stars", hotel, slot::stars, &Row::stars},
    {"rating", hotel, slot::rating, &Row::detail},
    {"spa", hotel, slot::amenity, nullptr, 1},
    {"parking", hotel, slot::amenity, nullptr, 2},
    {"breakfast", hotel, slot::amenity, nullptr, 3},
    {"wifi", hotel, slot::amenity, nullptr, 4},
    {"price", std::nullopt, slot::price, &Row::price_value},
});

Value get_cell(const Column& column, RowId id, const Row& row) {
  if (column.amenity != dontcare) return satisfies(row, slot::amenity, column.amenity) ? 1 : 0;
  return column.member == nullptr ? id : row.*column.member;
}

const Column& find_column(const std::string& name) {
  const auto* const found = std::ranges::find(columns, name, &Column::name);
  if (found != columns.end()) return *found;
  std::string names = subtask_column;
  for (const Column& column : columns) names.append(", ").append(column.name);
  throw BadInput("unknown column '{:.80}'; expected one of {}", name, names);
}

struct RowFilter {
  std::array<bool, 2> excludes_subtask{};
  std::vector<std::pair<const Column*, Value>> cells;  // At most one for each column.
};

RowFilter make_filter(const Vocabulary& vocabulary, std::span<const dg_field> constraints) {
  RowFilter filter;
  for (const dg_field constraint : constraints) {
    if (constraint.name == nullptr || constraint.value == nullptr) {
      throw BadInput("a constraint of a query needs a name and a value");
    }
    const std::string name = to_lower_case(constraint.name);
    const std::string text = to_lower_case(trim_whitespace(constraint.value));
    const Column* const column = name == subtask_column ? nullptr : &find_column(name);
    if (text == "dontcare") continue;
    for (const Subtask subtask : subtasks) {
      filter.excludes_subtask[subtask] |=
          column == nullptr ? text != subtask_names[subtask] : column->subtask == other_subtask(subtask);
    }
    if (column == nullptr) continue;
    // Unknown text becomes a value that no cell has.
    const Value value = column->amenity != dontcare
                            ? static_cast<Value>(std::ranges::find(flag_texts, text) - flag_texts.begin())
                            : vocabulary.slots[column->slot].find(text).value_or(unknown_value);
    const auto earlier = std::ranges::find(filter.cells, column, [](const auto& cell) { return cell.first; });
    if (earlier == filter.cells.end()) {
      filter.cells.emplace_back(column, value);
    } else if (earlier->second != value) {
      filter.excludes_subtask = {true, true};
    }
  }
  return filter;
}

}  // namespace

void query_rows(const Database& database, std::span<const dg_field> constraints, dg_row_sink rows) {
  const Vocabulary& vocabulary = database.vocabulary();
  const RowFilter filter = make_filter(vocabulary, constraints);
  std::vector<dg_field> fields;
  for (const Subtask subtask : subtasks) {
    if (filter.excludes_subtask[subtask]) continue;
    for (RowId id = 1; std::cmp_less_equal(id, database.size(subtask)); ++id) {
      const Row& row = database.row(subtask, id);
      const auto matches = [&](const auto& cell) { return get_cell(*cell.first, id, row) == cell.second; };
      if (!std::ranges::all_of(filter.cells, matches)) continue;
      fields.assign({{subtask_column, subtask == flight ? "flight" : "hotel"}});
      for (const Column& column : columns) {
        if (column.subtask == other_subtask(subtask)) continue;
        const Value cell = get_cell(column, id, row);
        fields.push_back({column.name, column.amenity != dontcare ? flag_texts[cell]
                                                                  : vocabulary.slots[column.slot].text(cell).c_str()});
      }
      if (!rows.add(rows.context, fields.data(), fields.size())) return;
    }
  }
}

}  // namespace dialgym::travel
