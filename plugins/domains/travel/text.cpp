#include "travel/text.hpp"

#include <algorithm>
#include <utility>

#include "dialogue/act_text.hpp"
#include "dialogue/text/tools.hpp"
#include "travel/act_rules.hpp"
#include "travel/system_acts.hpp"
#include "travel/text_search.hpp"

namespace dialgym::travel {
namespace {

constexpr std::string_view built_in_phrasings =
#include "phrasings.json.inc"
    ;

}  // namespace

Text::Text(const Task& task)
    : database_(&task.database),
      vocabulary_(&task.database.vocabulary()),
      is_hard_(task.patience.has_value()),
      has_noise_(task.task_spec.error_rate > 0),
      renderer_(Phrasebook(built_in_phrasings), Subject::single_entity) {
  for (SlotSet slots = is_hard_ ? hard_constraints : all_constraints; slots != 0;) {
    constraint_slots_.push_back(pop_first_slot(slots));
  }
}

TextSpec Text::spec() const {
  std::vector<std::string> names;
  Tool no_result{"no_result",
                 "Say that no flight or no hotel meets these constraints.",
                 DG_TOOL_ACT,
                 {{"subtask", DG_PARAMETER_STRING, true, "", {subtask_names.begin(), subtask_names.end()}}}};
  for (const SlotId slot : constraint_slots_) no_result.parameters.push_back({names.emplace_back(slot_names[slot])});
  std::vector<Tool> tools{make_search_tool(*database_, flight), make_search_tool(*database_, hotel)};
  tools.append_range(make_question_tools(names));
  const Tool suggest = is_hard_
                           ? Tool{"suggest", "Ask the user to give up a preference."}
                           : Tool{"suggest", "Ask the user to give up a value.", DG_TOOL_ACT, tools.back().parameters};
  const ToolParameter id{"id", DG_PARAMETER_STRING, true};
  const ToolParameter party{"party", DG_PARAMETER_INTEGER, true};
  tools.insert(tools.end(),
               {{"offer", "Offer a flight or a stay.", DG_TOOL_ACT, {id, party}},
                {"inform", "Tell the offered flight's departure time, or stay's rating.", DG_TOOL_ACT, {id}},
                {"book", "Book the offered flight or stay.", DG_TOOL_ACT, {id, party}},
                no_result,
                suggest});
  tools.append_range(make_closing_tools());
  std::string instructions =
      "Book a return flight and a hotel stay that suit the user. They need the same destination, party, arrive_date "
      "and leave_date. Prices are per person, and the budget is for everything. Offer each before you book it, and "
      "say goodbye once the user is satisfied.";
  if (is_hard_) instructions += " Corrections and repeated questions make the user hang up.";
  return {renderer_.phrasebook().get_version(), instructions + get_common_instructions(has_noise_), std::move(tools)};
}

Act Text::make_selection_act(const ToolCallView& call) const {
  const std::string_view id = trim_whitespace(call.get_value("id"));
  const Subtask subtask = vocabulary_->slots[slot::flight_id].find(id) ? flight : hotel;
  Selection selection{vocabulary_->slots[id_slot[subtask]].find(id).value_or(no_row)};
  if (selection.row == no_row) throw BadInput("unknown id '{}'; expected one that a search lists", truncate_text(id));
  Act act;
  if (call.tool == "inform") {
    make_detail_inform(*database_, subtask, selection, act);
  } else {
    selection.party = parse_value(call.get_value("party"), vocabulary_->slots[slot::party]);
    call.tool == "book" ? make_booking(subtask, selection, act) : make_offer(*database_, subtask, selection, act);
  }
  if (is_hard_) rename_hotel_slots(act);
  return act;
}

Act Text::make_no_result(const ToolCallView& call) const {
  const auto* subtask = std::ranges::find(subtask_names, to_lower_case(trim_whitespace(call.get_value("subtask"))));
  if (subtask == subtask_names.end()) {
    throw BadInput("subtask is '{}', expected flight or hotel", truncate_text(call.get_value("subtask")));
  }
  Act act;
  act.set(no_result_act, Item(id_slot[static_cast<std::size_t>(subtask - subtask_names.begin())]));
  for (const dg_tool_argument& argument : call.arguments) {
    const std::optional<SlotId> slot = vocabulary_->find(argument.parameter);
    if (!slot || *argument.value == '\0') continue;
    const Value value = parse_value(argument.value, vocabulary_->slots[*slot]);
    if (value != dontcare) act.items.emplace_back(*slot, value);
  }
  return act;
}

Act Text::make_act(const ToolCallView& call) const {
  if (call.find_value("id")) return make_selection_act(call);
  if (call.tool == "no_result") return make_no_result(call);
  Act act{static_cast<ActType>(std::ranges::find(act_names, call.tool) - act_names.begin())};
  if (const auto name = call.find_value("slot")) {
    const SlotId slot = parse_slot_among(*name, constraint_slots_, *vocabulary_);
    const auto value = call.find_value("value");
    act.items.emplace_back(slot, value ? parse_value(*value, vocabulary_->slots[slot]) : no_value,
                           act.type == suggest_act);
  }
  return act;
}

std::string Text::call_tool(const ToolCallView& call) const {
  for (const Subtask subtask : subtasks) {
    if (call.tool == search_tool_names[subtask]) return execute_search(*database_, subtask, call);
  }
  return format_act(make_act(call), *vocabulary_, act_names);
}

std::vector<ToolCall> Text::convert_act(std::string_view text, const DialogueHistory& history) const {
  Act act = parse_act(text, *vocabulary_, act_names);
  order_selection_items(act);
  const auto get_text = [&](Item item) { return get_value_text(item, *vocabulary_); };
  std::vector<ToolCall> calls;
  ToolCall call{std::string(act_names[std::to_underlying(act.type)])};
  if (act.type == no_result_act) {
    const Subtask subtask = get_act_subtask(act);
    calls.push_back(make_constraint_search(*database_, subtask, act.items));
    call.arguments.emplace_back("subtask", std::string(subtask_names[subtask]));
    for (const Item item : act.items) {
      if (item.has_value()) call.arguments.emplace_back(std::string(slot_names[item.slot]), get_text(item));
    }
  } else if (const std::optional<Subtask> subtask = find_subtask(act)) {
    const Item row = act.items.front();
    if (!contains_value(history.system_items, slot_names[row.slot], get_text(row))) {
      add_offer_searches(*database_, *subtask, row.value, history, calls);
    }
    call.arguments.emplace_back("id", get_text(row));
    if (act.type != ActType::inform) call.arguments.emplace_back("party", get_text(act.items[1]));
  } else if (!act.items.empty()) {
    const Item item = act.items.front();
    call.arguments.emplace_back("slot", get_slot_text(item, *vocabulary_));
    if (item.has_value()) call.arguments.emplace_back("value", get_text(item));
  }
  calls.push_back(std::move(call));
  return calls;
}

}  // namespace dialgym::travel
