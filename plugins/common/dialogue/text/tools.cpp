#include "dialogue/text/tools.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <dialgym/numbers.hpp>

#include "dialogue/choices.hpp"

namespace dialgym::dialogue {
namespace {

bool states_slot(const dg_act_item& item, std::string_view slot) {
  return item.slot != nullptr && item.value != nullptr && !item.negated && item.slot == slot;
}

}  // namespace

std::string get_common_instructions(bool has_noise) {
  std::string text =
      " Reply only with tool calls. A search is free. Any other tool speaks to the user, costs a turn and returns "
      "their reply. Use few turns.";
  if (has_noise) text += " Speech recognition makes errors: you read its guesses, each after its probability.";
  return text;
}

std::vector<Tool> make_question_tools(const std::vector<std::string>& slot_names) {
  const ToolParameter slot{"slot", DG_PARAMETER_STRING, true, "", slot_names};
  return {{"request", "Ask what the user wants for a slot.", DG_TOOL_ACT, {slot}},
          {"confirm",
           "Check a value with the user. It may be dontcare.",
           DG_TOOL_ACT,
           {slot, {"value", DG_PARAMETER_STRING, true}}}};
}

std::vector<Tool> make_closing_tools(dg_tool_kind kind) {
  return {{"reqmore", "Ask if the user needs anything else.", kind}, {"bye", "Say goodbye.", kind}};
}

SlotId parse_slot_among(std::string_view name, std::span<const SlotId> slots, const Vocabulary& vocabulary) {
  const std::optional<SlotId> found = vocabulary.find_typed(trim_whitespace(name));
  if (found && std::ranges::contains(slots, *found)) return *found;
  const auto get_name = [&](SlotId slot) -> std::string_view { return vocabulary.slots[slot].name(); };
  throw BadInput("invalid slot '{}'{}", truncate_text(name),
                 describe_choices(name, slots | std::views::transform(get_name)));
}

Value parse_value(std::string_view text, const SlotVocabulary& slot) {
  text = trim_whitespace(text);
  if (const std::optional<Value> found = slot.find_typed(text)) return *found;
  const auto get_text = [&](std::size_t value) -> std::string_view { return slot.text(static_cast<Value>(value)); };
  const std::size_t end = slot.is_informable() ? slot.listed_count() + 1 : slot.size();
  throw BadInput("unknown {} '{}'{}", slot.name(), truncate_text(text),
                 describe_choices(text, std::views::iota(1UZ, end) | std::views::transform(get_text)));
}

const char* find_last_value(std::span<const dg_act_item> items, std::string_view slot) {
  const auto found = std::ranges::find_last_if(items, [&](const dg_act_item& item) { return states_slot(item, slot); });
  return found.empty() ? nullptr : found.front().value;
}

bool contains_value(std::span<const dg_act_item> items, std::string_view slot, std::string_view value) {
  return std::ranges::any_of(items,
                             [&](const dg_act_item& item) { return states_slot(item, slot) && item.value == value; });
}

void add_search_calls(ToolCall search, std::string_view page_parameter, std::size_t match_index,
                      std::vector<ToolCall>& calls) {
  calls.push_back(search);
  if (match_index < rows_per_page) return;
  search.arguments.emplace_back(std::string(page_parameter), std::to_string((match_index / rows_per_page) + 1));
  calls.push_back(std::move(search));
}

SearchResult::SearchResult(const ToolCallView& call, std::string_view page_parameter)
    : page_(parse_number<std::size_t>(call.get_value(page_parameter)).value_or(1)) {
  table_.reserve(512);
}

void SearchResult::add_column(std::string_view name) { table_.append(table_.empty() ? "\n" : " | ").append(name); }

bool SearchResult::add_match() {
  const bool is_on_page = (match_count_++ / rows_per_page) + 1 == page_;
  if (is_on_page) table_ += '\n';
  return is_on_page;
}

void SearchResult::add_cell(std::string_view text) { table_.append(table_.ends_with('\n') ? "" : " | ").append(text); }

std::string SearchResult::format() const {
  if (match_count_ == 0) return "0 matches";
  const std::size_t page_count = (match_count_ + rows_per_page - 1) / rows_per_page;
  if (page_ > page_count) throw BadInput("there is no page {}; the last is {}", page_, page_count);
  std::string text = std::to_string(match_count_) + (match_count_ == 1 ? " match" : " matches");
  if (page_count > 1) text += format_text(", page {} of {}", page_, page_count);
  return text + table_;
}

}  // namespace dialgym::dialogue
