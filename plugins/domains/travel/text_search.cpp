#include "travel/text_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <dialgym/numbers.hpp>

#include "dialogue/act_text.hpp"
#include "dialogue/text/tools.hpp"

namespace dialgym::travel {
namespace {

constexpr std::string_view page_parameter = "page";

// Each is also the parameter of that slot's name. The destination is required.
constexpr std::array<std::array<SlotId, 5>, 2> search_slots{{
    {slot::destination, slot::origin, slot::start_date, slot::end_date, slot::seat},
    {slot::destination, slot::arrive_date, slot::leave_date, slot::stars, slot::amenity},
}};

struct SearchColumn {
  SlotId slot;
  Value Row::* member;
};

constexpr SearchColumn flight_columns[]{{slot::origin, &Row::origin},         {slot::seat, &Row::seat},
                                        {slot::start_date, &Row::start_date}, {slot::arrive_date, &Row::arrive_date},
                                        {slot::leave_date, &Row::leave_date}, {slot::end_date, &Row::end_date},
                                        {slot::price, &Row::price_value}};
constexpr SearchColumn hotel_columns[]{{slot::stars, &Row::stars},
                                       {slot::amenity, &Row::amenities},
                                       {slot::arrive_date, &Row::arrive_date},
                                       {slot::leave_date, &Row::leave_date},
                                       {slot::price, &Row::price_value}};

bool is_bound(SlotId slot) { return slot == slot::start_date || slot == slot::end_date || slot == slot::stars; }

bool meets_item(const Row& row, Item item) {
  if (item.slot == slot::arrive_date) return row.arrive_date == item.value;
  return item.slot == slot::leave_date ? row.leave_date == item.value : satisfies(row, item.slot, item.value);
}

bool meets_items(const Row& row, std::span<const Item> items) {
  return std::ranges::all_of(items, [&](Item item) { return meets_item(row, item); });
}

// A bound need not be a value of the database.
Value parse_search_value(std::string_view text, SlotId slot, const Vocabulary& vocabulary) {
  const SlotVocabulary& values = vocabulary.slots[slot];
  if (!is_bound(slot) || values.find(text)) return parse_value(text, values);
  const std::optional<double> stars = parse_number<double>(text);
  const bool is_date = text.size() == 10 && text[4] == '-' && text[7] == '-';
  if (slot == slot::stars ? !stars || !std::isfinite(*stars) : !is_date) {
    throw BadInput("{} is '{}', expected {}", values.name(), truncate_text(text),
                   slot == slot::stars ? "a number" : "a date as YYYY-MM-DD");
  }
  Value above = 1;  // The values are in ascending order.
  const auto is_below = [&](const std::string& value) {
    return stars ? parse_number<double>(value) < stars : value < text;
  };
  while (values.is_tracked(above) && is_below(values.text(above))) ++above;
  if (slot != slot::end_date) return above;
  if (above == 1) throw BadInput("end_date is {}, and the database's first date is {}", text, values.text(1));
  return above - 1;
}

std::string format_amenities(const Row& row) {
  std::string text;
  for (Value amenity = 1; amenity <= Value{amenity_names.size()}; ++amenity) {
    if (satisfies(row, slot::amenity, amenity)) text.append(text.empty() ? "" : ",").append(amenity_names[amenity - 1]);
  }
  return text.empty() ? "none" : text;
}

ToolCall make_search_call(const Database& database, Subtask subtask, std::span<const Item> items) {
  ToolCall call{std::string(search_tool_names[subtask])};
  for (const Item item : items) {
    call.arguments.emplace_back(std::string(slot_names[item.slot]), get_value_text(item, database.vocabulary()));
  }
  return call;
}

}  // namespace

Tool make_search_tool(const Database& database, Subtask subtask) {
  Tool tool{std::string(search_tool_names[subtask]),
            subtask == flight ? "List return flights that leave on or after start_date and are back by end_date."
                              : "List hotel stays with at least these stars.",
            DG_TOOL_SEARCH};
  for (const SlotId slot : search_slots[subtask]) {
    const SlotVocabulary& values = database.vocabulary().slots[slot];
    ToolParameter& parameter =
        tool.parameters.emplace_back(values.name(), DG_PARAMETER_STRING, slot == slot::destination);
    if (slot != slot::seat && slot != slot::amenity) continue;
    for (Value value = 1; values.is_tracked(value); ++value) parameter.choices.push_back(values.text(value));
  }
  tool.parameters.push_back({std::string(page_parameter), DG_PARAMETER_INTEGER});
  return tool;
}

std::string execute_search(const Database& database, Subtask subtask, const ToolCallView& call) {
  const Vocabulary& vocabulary = database.vocabulary();
  std::vector<Item> items;
  for (const SlotId slot : search_slots[subtask]) {
    const std::string_view text = trim_whitespace(call.get_value(slot_names[slot]));
    const Value value = text.empty() ? dontcare : parse_search_value(text, slot, vocabulary);
    if (value == dontcare && slot == slot::destination) throw BadInput("{} needs a destination", call.tool);
    if (value != dontcare) items.emplace_back(slot, value);
  }
  std::vector<SearchColumn> columns;
  for (const SearchColumn column : subtask == flight ? std::span<const SearchColumn>(flight_columns) : hotel_columns) {
    const bool is_fixed = !is_bound(column.slot) && std::ranges::contains(items, column.slot, &Item::slot);
    if (!is_fixed) columns.push_back(column);
  }

  SearchResult result(call, page_parameter);
  result.add_column("id");
  for (const SearchColumn column : columns) result.add_column(slot_names[column.slot]);
  for (const RowId id : database.rows_at_destination(subtask, items.front().value)) {
    const Row& row = database.row(subtask, id);
    if (!meets_items(row, items) || !result.add_match()) continue;
    result.add_cell(vocabulary.slots[id_slot[subtask]].text(id));
    for (const auto [slot, member] : columns) {
      result.add_cell(slot == slot::amenity ? format_amenities(row) : vocabulary.slots[slot].text(row.*member));
    }
  }
  return result.format();
}

void add_offer_searches(const Database& database, Subtask subtask, RowId id, const DialogueHistory& history,
                        std::vector<ToolCall>& calls) {
  const Row& row = database.row(subtask, id);
  std::vector<Item> items{{slot::destination, row.destination}};
  for (const SlotId slot : std::span(search_slots[subtask]).subspan(1)) {
    // A stay's dates are those of the offered flight.
    const bool is_tie = slot == slot::arrive_date || slot == slot::leave_date;
    const char* text = find_last_value(is_tie ? history.system_items : history.heard_items, slot_names[slot]);
    const Value value = text == nullptr ? dontcare : database.vocabulary().slots[slot].find(text).value_or(dontcare);
    if (value != dontcare && meets_item(row, {slot, value})) items.emplace_back(slot, value);
  }
  const std::span<const RowId> rows = database.rows_at_destination(subtask, row.destination);
  const auto match_index = std::count_if(rows.begin(), std::ranges::find(rows, id),
                                         [&](RowId other) { return meets_items(database.row(subtask, other), items); });
  add_search_calls(make_search_call(database, subtask, items), page_parameter, static_cast<std::size_t>(match_index),
                   calls);
}

ToolCall make_constraint_search(const Database& database, Subtask subtask, std::span<const Item> items) {
  std::vector<Item> searched;
  for (Item item : items) {
    item.slot = item.slot == slot::check_in    ? SlotId{slot::arrive_date}
                : item.slot == slot::check_out ? SlotId{slot::leave_date}
                                               : get_goal_slot(item.slot);
    if (std::ranges::contains(search_slots[subtask], item.slot)) searched.push_back(item);
  }
  return make_search_call(database, subtask, searched);
}

}  // namespace dialgym::travel
