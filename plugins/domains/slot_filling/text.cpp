#include "slot_filling/text.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <dialgym/numbers.hpp>

#include "dialogue/act_text.hpp"
#include "dialogue/text/tools.hpp"

namespace dialgym::slot_filling {
namespace {

// The schema lists the values of the slots with the fewest, within these limits. The user says the others' verbatim.
constexpr std::size_t max_slot_choices = 12;
constexpr std::size_t max_choice_bytes = 1024;

std::string make_distinct_name(std::string name, const Vocabulary& vocabulary) {
  while (vocabulary.find(name)) name += '_';
  return name;
}

std::span<const SlotId> to_slot_span(const Slots& slots) { return {slots.data(), slots.size()}; }

}  // namespace

Text::Text(const Task& task)
    : task_(&task),
      domain_(&task.domain),
      vocabulary_(&task.domain.vocabulary),
      name_slot_(vocabulary_->name_slot),
      renderer_(load_phrasebook(task), Subject::single_entity),
      has_shared_names_(domain_->names_with_rows.size() < domain_->database.size()),
      page_parameter_(make_distinct_name("page", *vocabulary_)),
      other_than_parameter_(make_distinct_name("other_than", *vocabulary_)),
      variant_parameter_(make_distinct_name("variant", *vocabulary_)) {
  for (std::size_t slot = 0; slot < vocabulary_->slots.size(); ++slot) all_slots_.push_back(static_cast<SlotId>(slot));
}

std::vector<std::string> Text::list_slot_names(const Slots& slots) const {
  std::vector<std::string> names;
  for (const SlotId slot : slots) names.push_back(vocabulary_->slots[slot].name());
  return names;
}

std::vector<ToolParameter> Text::make_constraint_parameters(bool has_choices) const {
  std::vector<ToolParameter> parameters{{"name"}};
  for (std::string& name : list_slot_names(domain_->constraint_slots)) parameters.push_back({std::move(name)});
  std::size_t byte_count = 0;
  for (std::size_t count = 1; has_choices && count <= max_slot_choices; ++count) {
    for (std::size_t index = 0; index < domain_->constraint_slots.size(); ++index) {
      const SlotVocabulary& slot = vocabulary_->slots[domain_->constraint_slots[index]];
      if (slot.listed_count() != count) continue;
      std::vector<std::string> choices;
      for (Value value = 1; slot.is_tracked(value); ++value)
        byte_count += choices.emplace_back(slot.text(value)).size();
      if (byte_count > max_choice_bytes) return parameters;
      parameters[index + 1].choices = std::move(choices);
    }
  }
  return parameters;
}

TextSpec Text::spec() const {
  Tool search{"search", "List the database's matches.", DG_TOOL_SEARCH, make_constraint_parameters(true)};
  search.parameters.push_back({page_parameter_, DG_PARAMETER_INTEGER});
  const std::vector<std::string> constraint_names = list_slot_names(domain_->constraint_slots);
  const Tool select{"select",
                    "Ask which of two values the user wants.",
                    DG_TOOL_ACT,
                    {{"slot", DG_PARAMETER_STRING, true, "", constraint_names}, {"values", DG_PARAMETER_LIST, true}}};
  Tool inform{
      "inform",
      format_text("Offer a match, or answer about it. The user hears its values of up to {} slots.", max_inform_slots),
      DG_TOOL_ACT,
      {{"name", DG_PARAMETER_STRING, true}, {"slots", DG_PARAMETER_LIST, false, "", list_slot_names(all_slots_)}}};
  std::string variant_instructions;
  if (has_shared_names_) {
    inform.parameters.push_back({variant_parameter_, DG_PARAMETER_INTEGER, false,
                                 "Which of the rows with this name, as the search's column gives it."});
    variant_instructions = format_text(" Some rows share a name, so give inform the row's {} too.", variant_parameter_);
  }
  Tool no_match{"no_match", "Say that nothing matches, or nothing other than the names already offered.", DG_TOOL_ACT,
                make_constraint_parameters(false)};
  no_match.parameters.push_back({other_than_parameter_, DG_PARAMETER_LIST});

  std::vector<Tool> tools{search};
  tools.append_range(make_question_tools(constraint_names));
  tools.insert(tools.end(), {select, inform, no_match});
  tools.append_range(make_closing_tools());
  return {renderer_.phrasebook().get_version(),
          format_text("Help a user to choose from your {} database. Learn what they want, offer a match, answer their "
                      "questions, and say goodbye after they do.{}{}",
                      convert_to_words(vocabulary_->type), variant_instructions,
                      get_common_instructions(task_->setting.error_rate > 0)),
          std::move(tools)};
}

// An empty value counts as absent, since some models fill in every parameter.
Constraints Text::parse_constraints(const ToolCallView& call) const {
  Constraints constraints;
  for (const dg_tool_argument& argument : call.arguments) {
    const std::optional<SlotId> slot = vocabulary_->find(argument.parameter);
    if (!slot || *argument.value == '\0') continue;
    constraints.emplace_back(*slot, parse_value(argument.value, vocabulary_->slots[*slot]));
  }
  return constraints;
}

Item Text::parse_question(const ToolCallView& call, std::string_view value) const {
  const SlotId slot = parse_slot_among(call.get_value("slot"), to_slot_span(domain_->constraint_slots), *vocabulary_);
  return {slot, call.tool == "request" ? no_value : parse_value(value, vocabulary_->slots[slot])};
}

void Text::visit_matches(const Constraints& constraints, const auto& visit) const {
  Constraints indexed = constraints;
  boost::container::erase_if(indexed, [&](Item item) { return item.slot == name_slot_; });
  domain_->database.any_match({indexed.data(), indexed.size()}, [&](Row row) {
    if (domain_->database.matches(row, {constraints.data(), constraints.size()})) visit(row);
    return false;
  });
}

// The row's position among those of its name, from 1.
std::size_t Text::get_variant(Row row) const {
  const std::span<const Row> rows = domain_->database.rows_with_name(domain_->database.cell(row, name_slot_));
  return static_cast<std::size_t>(std::ranges::find(rows, row) - rows.begin()) + 1;
}

// The columns are the name, the constraint slots that the search leaves open, and the variant if rows share names.
std::string Text::search_rows(const ToolCallView& call) const {
  const Constraints constraints = parse_constraints(call);
  Slots columns{name_slot_};
  for (const SlotId slot : domain_->constraint_slots) {
    const auto is_fixed = [&](Item item) { return item.slot == slot && item.value != dontcare; };
    if (std::ranges::none_of(constraints, is_fixed)) columns.push_back(slot);
  }
  SearchResult result(call, page_parameter_);
  for (const SlotId slot : columns) result.add_column(vocabulary_->slots[slot].name());
  if (has_shared_names_) result.add_column(variant_parameter_);
  visit_matches(constraints, [&](Row row) {
    if (!result.add_match()) return;
    for (const SlotId slot : columns) result.add_cell(vocabulary_->slots[slot].text(domain_->database.cell(row, slot)));
    if (has_shared_names_) result.add_cell(std::to_string(get_variant(row)));
  });
  return result.format();
}

Act Text::make_inform(const ToolCallView& call) const {
  const Value name = parse_value(call.get_value("name"), vocabulary_->slots[name_slot_]);
  const std::span<const Row> rows = domain_->database.rows_with_name(name);
  const std::optional<std::size_t> given_variant = parse_number<std::size_t>(call.get_value(variant_parameter_));
  const std::size_t variant = given_variant.value_or(1);
  if (variant > rows.size()) {
    throw BadInput("the database has {} rows with the name '{}'; search for a match", rows.size(),
                   vocabulary_->slots[name_slot_].text(name));
  }
  Act act{ActType::inform};
  for (const dg_tool_argument& argument : call.arguments) {
    if (argument.parameter != std::string_view("slots")) continue;
    const SlotId slot = parse_slot_among(argument.value, to_slot_span(all_slots_), *vocabulary_);
    const Item item(slot, domain_->database.cell(rows[variant - 1], slot));
    const auto has_other_value = [&](Row row) { return domain_->database.cell(row, slot) != item.value; };
    if (!given_variant && std::ranges::any_of(rows, has_other_value)) {
      throw BadInput("the {} rows with the name '{}' differ in {}; give {}, from a search's column of that name",
                     rows.size(), vocabulary_->slots[name_slot_].text(name), vocabulary_->slots[slot].name(),
                     variant_parameter_);
    }
    if (!std::ranges::contains(act.items, item)) act.items.push_back(item);
  }
  // The user reacts to the items in order, so `slots` may give the name's position.
  if (!std::ranges::contains(act.items, Item(name_slot_, name))) {
    act.items.emplace_back(name_slot_, name);
    std::ranges::rotate(act.items, act.items.end() - 1);
  }
  return act;
}

Act Text::make_no_match(const ToolCallView& call) const {
  Act act;
  act.set(ActType::inform, Item(name_slot_, none));
  for (const dg_tool_argument& argument : call.arguments) {
    if (argument.parameter != other_than_parameter_) continue;
    act.items.emplace_back(name_slot_, parse_value(argument.value, vocabulary_->slots[name_slot_]), true);
  }
  const bool has_offers = act.items.size() > 1;
  for (const Item item : parse_constraints(call)) {
    if (item.value != dontcare || (has_offers && item.slot != name_slot_)) act.items.push_back(item);
  }
  return act;
}

std::string Text::call_tool(const ToolCallView& call) const {
  if (call.tool == "search") return search_rows(call);
  Act act;
  if (call.tool == "inform") {
    act = make_inform(call);
  } else if (call.tool == "no_match") {
    act = make_no_match(call);
  } else if (call.tool == "select") {
    act.set(ActType::select);
    for (const dg_tool_argument& argument : call.arguments) {
      if (argument.parameter == std::string_view("values")) act.items.push_back(parse_question(call, argument.value));
    }
  } else if (call.tool == "request" || call.tool == "confirm") {
    act.set(call.tool == "request" ? ActType::request : ActType::confirm,
            parse_question(call, call.get_value("value")));
  } else {
    act.set(call.tool == "bye" ? ActType::bye : ActType::reqmore);
  }
  return format_act(act, *vocabulary_);
}

ToolArgument Text::convert_item(Item item) const {
  return {get_slot_text(item, *vocabulary_), get_value_text(item, *vocabulary_)};
}

// The search has the row's values that the user was heard to say.
std::vector<ToolCall> Text::convert_inform(const Act& act, Value name, const DialogueHistory& history) const {
  const Database& database = domain_->database;
  const std::span<const Row> rows = database.rows_with_name(name);
  const auto row = std::ranges::find_if(rows, [&](Row candidate) { return database.matches(candidate, act.items); });
  if (row == rows.end()) throw BadInput("no row has the values of {}", truncate_text(format_act(act, *vocabulary_)));

  std::vector<ToolCall> calls;
  const ToolArgument name_argument = convert_item({name_slot_, name});
  if (!contains_value(history.system_items, name_argument.parameter, name_argument.value)) {
    ToolCall search{"search"};
    Constraints constraints;
    for (const SlotId slot : domain_->belief_order) {
      const Item item(slot, database.cell(*row, slot));
      ToolArgument argument = convert_item(item);
      if (slot != name_slot_ && !domain_->is_constraint(slot)) continue;
      if (!contains_value(history.heard_items, argument.parameter, argument.value)) continue;
      constraints.push_back(item);
      search.arguments.push_back(std::move(argument));
    }
    std::size_t match_index = 0;
    visit_matches(constraints, [&](Row match) { match_index += match < *row ? 1 : 0; });
    add_search_calls(std::move(search), page_parameter_, match_index, calls);
  }

  ToolCall& inform = calls.emplace_back("inform", std::vector{name_argument});
  for (const Item item : act.items | std::views::drop(act.items.front().slot == name_slot_ ? 1 : 0)) {
    inform.arguments.emplace_back("slots", get_slot_text(item, *vocabulary_));
  }
  if (rows.size() > 1) inform.arguments.emplace_back(variant_parameter_, std::to_string(get_variant(*row)));
  return calls;
}

std::vector<ToolCall> Text::convert_no_match(const Act& act) const {
  ToolCall search{"search"};
  ToolCall no_match{"no_match"};
  for (const Item item : act.items) {
    if (item.negated || item.value == none) continue;
    no_match.arguments.push_back(convert_item(item));
    if (item.value != dontcare) search.arguments.push_back(convert_item(item));
  }
  for (const Item item : act.items) {
    if (item.negated) no_match.arguments.emplace_back(other_than_parameter_, get_value_text(item, *vocabulary_));
  }
  return {search, no_match};
}

std::vector<ToolCall> Text::convert_act(std::string_view text, const DialogueHistory& history) const {
  const Act act = parse_act(text, *vocabulary_);
  const VenueMention mention(act, name_slot_);
  if (mention.kind == VenueMention::venue) return convert_inform(act, mention.name, history);
  if (mention.informs_none()) return convert_no_match(act);
  ToolCall call{std::string(get_type_name(act.type))};
  if (!act.items.empty()) call.arguments.emplace_back("slot", get_slot_text(act.items.front(), *vocabulary_));
  for (const Item item : act.items) {
    if (!item.has_value()) continue;
    call.arguments.emplace_back(act.type == ActType::select ? "values" : "value", get_value_text(item, *vocabulary_));
  }
  return {call};
}

}  // namespace dialgym::slot_filling
