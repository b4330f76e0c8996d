#include "multiwoz/text.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "dialogue/choices.hpp"
#include "dialogue/text/tools.hpp"
#include "multiwoz/act_text.hpp"

namespace dialgym::multiwoz {
namespace {

constexpr std::string_view built_in_phrasings =
#include "phrasings.json.inc"
    ;

constexpr std::string_view page_parameter = "page";

std::string_view get_domain_name(Domain domain) { return schemas[domain].name; }

Domain parse_domain(std::string_view name) {
  const std::optional<Domain> domain = find_domain(dialogue::to_lower_case(dialogue::trim_whitespace(name)));
  if (domain && domain != Domain::general) return *domain;
  throw BadInput("unknown domain '{}'{}", dialogue::truncate_text(name),
                 dialogue::describe_choices(name, task_domains | std::views::transform(get_domain_name)));
}

std::vector<RowIndex> list_matches(const Table& table, Constraints constraints) {
  std::vector<RowIndex> rows(table.size());
  rows.resize(table.find_rows(constraints, rows));
  return rows;
}

// The item of a `book` that names the row, or of any act that has a domain alone.
bool is_domain_item(const Item& item) { return item.slot == Slot::none; }

}  // namespace

Text::Text(const Task& task)
    : task_(&task),
      values_(&task.model->values),
      renderer_(dialogue::Phrasebook(built_in_phrasings), dialogue::Subject::topics) {
  for (const Domain domain : task_domains) {
    for (std::size_t index = 0; index < slot_count; ++index) {
      const auto slot = static_cast<Slot>(index);
      std::ranges::replace(slot_names_[domain][slot] = get_act_name(domain, slot), ' ', '_');
      const bool is_known = task.slot_indexes[domain][slot] != DG_NONE;
      if (is_known || slot == Slot::ref || slot == Slot::choice) act_slots_[domain].push_back(slot);
      if (!is_known || !std::ranges::contains(task.model->database[domain].get_columns(0), slot)) continue;
      std::vector<Slot>& columns = columns_[domain];
      columns.insert(slot == schemas[domain].entity_slot ? columns.begin() : columns.end(), slot);
    }
  }
}

TextSpec Text::spec() const {
  ToolParameter domain{"domain", DG_PARAMETER_STRING, true};
  std::string slot_lists;
  for (const Domain each : task_domains) {
    slot_lists += format_text("\n{}:", domain.choices.emplace_back(get_domain_name(each)));
    for (const Slot slot : get_slots(each, false)) {
      if (slot != Slot::ref && slot != Slot::choice) slot_lists.append(" ").append(get_slot_name(each, slot));
    }
  }
  const ToolParameter values{"values", DG_PARAMETER_MAP};
  const auto make_tool = [&](const char* name, const char* description) {
    return Tool{name, description, DG_TOOL_ACT_PART, {domain, values}};
  };
  const bool is_strict = task_->model->rules.is_strict;
  std::vector<Tool> tools{
      {"search",
       "List the rows that have these values. A train's leave_at and arrive_by are bounds.",
       DG_TOOL_SEARCH,
       {domain, values, {std::string(page_parameter), DG_PARAMETER_INTEGER}}},
      make_tool("inform", "State values. A name or a train_id offers that row. A taxi's phone is any 11 digits."),
      make_tool("recommend", "Recommend a row."),
      make_tool("select", "Ask the user to choose among a slot's list of values."),
      {"request", "Ask for slots.", DG_TOOL_ACT_PART, {domain, {"slots", DG_PARAMETER_LIST, true}}},
      make_tool("offerbook", "Offer to book."),
      {"book",
       is_strict ? "Book the row with this ref, or a taxi. Give every book_ value, or the taxi's places and times."
                 : "Book the row with this ref.",
       DG_TOOL_ACT_PART,
       {domain, {"ref"}, values}},
      make_tool("nooffer", "Say that no row matches."),
      make_tool("nobook", "Say that the booking failed."),
      {"greet", "Greet the user.", DG_TOOL_ACT_PART},
      {"welcome", "Say you're welcome.", DG_TOOL_ACT_PART}};
  tools.append_range(dialogue::make_closing_tools(DG_TOOL_ACT_PART));
  const std::string limit =
      is_strict ? format_text(" The user reads only a turn's first {} values.", task_->model->item_limit) : "";
  return {renderer_.phrasebook().get_version(),
          format_text("Help a tourist in Cambridge: offer what they look for, answer their questions, and make their "
                      "bookings.{} To add another call to the same turn, set more to true.{} The keys of values are "
                      "ref for a booking's reference, choice for a number of matches, and these slots:{}",
                      dialogue::get_common_instructions(task_->task_spec.error_rate > 0), limit, slot_lists),
          std::move(tools)};
}

// Also accepts the name that full acts have, such as "hotel-area".
Slot Text::parse_slot(Domain domain, std::string_view name, bool is_search) const {
  std::string key = dialogue::to_lower_case(dialogue::trim_whitespace(name));
  if (key.starts_with(get_domain_name(domain)) && key[get_domain_name(domain).size()] == '-') {
    key.erase(0, get_domain_name(domain).size() + 1);
  }
  if (!is_search && key == get_slot_name(domain, Slot::none)) return Slot::none;
  const std::vector<Slot>& slots = get_slots(domain, is_search);
  const auto get_name = [&](Slot slot) { return get_slot_name(domain, slot); };
  if (const auto found = std::ranges::find(slots, key, get_name); found != slots.end()) return *found;
  throw BadInput("{} has no {} '{}'{}", get_domain_name(domain), is_search ? "column" : "slot",
                 dialogue::truncate_text(name),
                 dialogue::describe_choices(key, slots | std::views::transform(get_name)));
}

// The end of the message about the unknown value `text`.
std::string Text::describe_values(Domain domain, Slot slot, std::string_view text) const {
  if (ValueTable::is_time_bound(slot) || slot == Slot::time) return "; expected a time as HH:MM, such as 08:45";
  if (slot == Slot::people || slot == Slot::stay || slot == Slot::choice) {
    return "; expected a count in digits, such as 2";
  }
  if (slot == Slot::phone) return "; expected a phone number of 11 digits";
  if (slot == Slot::ref) return "; expected the 8 digits in a search's column ref";
  const bool is_day = slot == Slot::day;  // Only trains have a column of days.
  const Table& table = task_->model->database[is_day ? Domain::train : domain];
  std::set<std::string> choices;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const Value value = table[row][slot];
    if (value != literal::empty && value != literal::question) choices.insert(values_->get_text(value));
  }
  return choices.empty() ? "; expected a value as the user or a search gave it"
                         : dialogue::describe_choices(text, choices);
}

SlotValue Text::parse_value(Domain domain, Slot slot, std::string_view text) const {
  text = dialogue::trim_whitespace(text);
  if (const std::optional<Value> value = values_->find(text)) return {slot, *value};
  throw BadInput("unknown {} '{}'{}", get_slot_name(domain, slot), dialogue::truncate_text(text),
                 describe_values(domain, slot, text));
}

// The columns are those that the search leaves open.
std::string Text::search_rows(Domain domain, const ToolCallView& call) const {
  std::vector<SlotValue> constraints;
  std::vector<Slot> columns = get_slots(domain, true);
  const std::size_t max_constraint_count = columns.size();
  for (const auto [parameter, text, key] : call.arguments) {
    if (parameter != std::string_view("values") || *text == '\0') continue;
    const SlotValue constraint = parse_value(domain, parse_slot(domain, key, true), text);
    if (constraint.value == literal::dontcare) continue;
    if (std::ranges::contains(constraints, constraint.slot, &SlotValue::slot)) {
      throw BadInput("a search takes one value of {}", get_slot_name(domain, constraint.slot));
    }
    constraints.push_back(constraint);
    if (!ValueTable::is_time_bound(constraint.slot) && constraints.size() < max_constraint_count) {
      std::erase(columns, constraint.slot);
    }
  }
  dialogue::SearchResult result(call, page_parameter);
  for (const Slot slot : columns) result.add_column(get_slot_name(domain, slot));
  const Table& table = task_->model->database[domain];
  for (const RowIndex row : list_matches(table, constraints)) {
    if (!result.add_match()) continue;
    for (const Slot slot : columns) {
      result.add_cell(values_->get_text(table[row][slot] == literal::empty ? literal::unknown : table[row][slot]));
    }
  }
  return result.format();
}

std::string Text::call_tool(const ToolCallView& call) const {
  const std::optional<std::string_view> domain_name = call.find_value("domain");
  if (!domain_name) return std::string(call.tool) + "()";
  const Domain domain = parse_domain(*domain_name);
  if (call.tool == "search") return search_rows(domain, call);

  const Intent intent = find_intent(call.tool).value_or(Intent::inform);
  std::vector<Item> items;
  items.reserve(call.arguments.size());
  if (intent == Intent::book) {
    const std::string_view ref = call.get_value("ref");
    items.push_back(
        {intent, domain, Slot::none, ref.empty() ? literal::none : parse_value(domain, Slot::ref, ref).value});
  }
  for (const auto [parameter, text, key] : call.arguments) {
    if (parameter == std::string_view("slots")) {
      items.push_back({intent, domain, parse_slot(domain, text, false), literal::question});
    } else if (parameter == std::string_view("values")) {
      const auto [slot, value] = parse_value(domain, parse_slot(domain, key, false), text);
      items.push_back({intent, domain, slot, value});
    }
  }
  if (items.empty()) items.push_back({intent, domain, Slot::none, literal::none});
  return format_act(*values_, convert_turn(items));
}

// The search has the user's latest constraints that the turn's row meets.
void Text::add_searches(Domain domain, Items turn, const DialogueHistory& history, std::vector<ToolCall>& calls) const {
  const Table& table = task_->model->database[domain];
  const auto names_row = [&](std::size_t row) {
    return std::ranges::any_of(turn, [&](const Item& item) {
      const bool is_ref = item.intent == Intent::book && is_domain_item(item);
      const bool is_name = !is_domain_item(item) && item.slot == schemas[domain].entity_slot;
      return item.domain == domain && (is_ref || is_name) && table[row][is_ref ? Slot::ref : item.slot] == item.value;
    });
  };
  std::vector<SlotValue> constraints;
  const std::vector<Slot>& columns = get_slots(domain, true);
  for (const Slot slot : schemas[domain].get_search_slots()) {
    const char* text = dialogue::find_last_value(history.heard_items, format_slot_name(domain, slot));
    const Value value = text == nullptr ? literal::dontcare : values_->find(text).value_or(literal::dontcare);
    if (value != literal::dontcare && std::ranges::contains(columns, slot)) constraints.push_back({slot, value});
  }

  // Several trains have the same id, so the row is the named one that fails the fewest constraints.
  const auto count_failures = [&](std::size_t row) {
    return std::ranges::count_if(constraints, [&](const SlotValue& each) { return !table.is_match(row, {&each, 1}); });
  };
  auto named_rows = std::views::iota(0UZ, table.size()) | std::views::filter(names_row);
  std::size_t match_index = 0;
  if (!named_rows.empty()) {
    const std::size_t row = std::ranges::min(named_rows, {}, count_failures);
    std::erase_if(constraints, [&](const SlotValue& each) { return !table.is_match(row, {&each, 1}); });
    const std::vector<RowIndex> matches = list_matches(table, constraints);
    if (const auto found = std::ranges::find(matches, row); found != matches.end()) {
      match_index = static_cast<std::size_t>(found - matches.begin());
    }
  }
  ToolCall search{"search", {{"domain", std::string(get_domain_name(domain))}}};
  for (const auto [slot, value] : constraints) {
    search.arguments.emplace_back("values", values_->get_text(value), std::string(get_slot_name(domain, slot)));
  }
  dialogue::add_search_calls(std::move(search), page_parameter, match_index, calls);
}

// A map keeps a slot's values together, so a slot that recurs after another starts a new call.
void Text::add_group_calls(Items group, std::vector<ToolCall>& calls) const {
  const auto [intent, domain, first_slot, first_value] = group.front();
  SlotSet call_slots;
  for (const Item& item : group) {
    const bool is_ref = intent == Intent::book && is_domain_item(item);
    const bool is_first = &item == &group.front();
    if (is_first || is_ref || intent >= Intent::bye ||
        (intent != Intent::request && call_slots.contains(item.slot) && (&item - 1)->slot != item.slot)) {
      calls.emplace_back(std::string(get_intent_name(intent)));
      if (domain != Domain::general)
        calls.back().arguments.emplace_back("domain", std::string(get_domain_name(domain)));
      call_slots = {};
    }
    call_slots.insert(item.slot);
    std::vector<ToolArgument>& arguments = calls.back().arguments;
    const std::string name(domain == Domain::general ? "" : get_slot_name(domain, item.slot));
    if (is_domain_item(item) && item.value == literal::none && (is_ref || group.size() == 1 || name.empty())) continue;
    if (intent == Intent::request) {
      arguments.emplace_back("slots", name);
    } else {
      arguments.emplace_back(is_ref ? "ref" : "values", values_->get_text(item.value), is_ref ? "" : name);
    }
  }
}

std::vector<ToolCall> Text::convert_act(std::string_view text, const DialogueHistory& history) const {
  // A page's search follows that for the first page, and a turn allows few searches.
  constexpr std::size_t max_search_count = 6;
  Turn turn = parse_system_turn(*task_, text);
  const Items items(turn.data(), turn.size());
  std::vector<ToolCall> calls;
  for (const Domain domain : task_domains) {
    const auto needs_rows = [&](const Item& item) { return item.domain == domain && item.intent != Intent::request; };
    if (calls.size() <= max_search_count && std::ranges::any_of(items, needs_rows)) {
      add_searches(domain, items, history, calls);
    }
  }
  for (Items remaining = items; !remaining.empty();) add_group_calls(pop_group(remaining), calls);
  return calls;
}

}  // namespace dialgym::multiwoz
