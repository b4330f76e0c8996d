// The text mode of a slot-filling task; see abi/text.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/text.hpp>

#include "dialogue/text/turn_renderer.hpp"
#include "slot_filling/task.hpp"

namespace dialgym::slot_filling {

// text_phrasings.cpp. The built-in phrasings, and those of the task's NAME-phrasings.json. Throws BadInput.
Phrasebook load_phrasebook(const Task& task);

class Text {
 public:
  explicit Text(const Task& task);

  TextSpec spec() const;
  std::string render_turn(const dg_turn_acts& turn, std::uint64_t seed, bool is_held_out) const {
    return renderer_.render_turn(turn, seed, is_held_out);
  }
  std::string call_tool(const ToolCallView& call) const;
  std::vector<ToolCall> convert_act(std::string_view text, const DialogueHistory& history) const;

 private:
  // One for each constraint slot, after one for the name.
  std::vector<ToolParameter> make_constraint_parameters(bool has_choices) const;
  std::vector<std::string> list_slot_names(const Slots& slots) const;
  ToolArgument convert_item(Item item) const;

  Constraints parse_constraints(const ToolCallView& call) const;
  Item parse_question(const ToolCallView& call, std::string_view value) const;
  void visit_matches(const Constraints& constraints, const auto& visit) const;
  std::size_t get_variant(Row row) const;

  std::string search_rows(const ToolCallView& call) const;
  Act make_inform(const ToolCallView& call) const;
  Act make_no_match(const ToolCallView& call) const;
  std::vector<ToolCall> convert_inform(const Act& act, Value name, const DialogueHistory& history) const;
  std::vector<ToolCall> convert_no_match(const Act& act) const;

  const Task* task_;
  const Domain* domain_;
  const Vocabulary* vocabulary_;
  SlotId name_slot_;
  TurnRenderer renderer_;
  Slots all_slots_;
  bool has_shared_names_;
  // These differ from the names of the slots beside them.
  std::string page_parameter_, other_than_parameter_, variant_parameter_;
};

}  // namespace dialgym::slot_filling
