// The text mode of a MultiWOZ task; see abi/text.h. A tool call is one intent of a turn, in one domain.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/text.hpp>

#include "dialogue/text/turn_renderer.hpp"
#include "multiwoz/task.hpp"

namespace dialgym::multiwoz {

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
  // Without the domain, as in "price_range".
  std::string_view get_slot_name(Domain domain, Slot slot) const { return slot_names_[domain][slot]; }
  // Those that acts may state, or only those that a search takes.
  const std::vector<Slot>& get_slots(Domain domain, bool is_search) const {
    return is_search ? columns_[domain] : act_slots_[domain];
  }
  Slot parse_slot(Domain domain, std::string_view name, bool is_search) const;
  std::string describe_values(Domain domain, Slot slot, std::string_view text) const;
  SlotValue parse_value(Domain domain, Slot slot, std::string_view text) const;

  std::string search_rows(Domain domain, const ToolCallView& call) const;
  void add_searches(Domain domain, Items turn, const DialogueHistory& history, std::vector<ToolCall>& calls) const;
  void add_group_calls(Items group, std::vector<ToolCall>& calls) const;

  const Task* task_;
  const ValueTable* values_;
  PerDomain<PerSlot<std::string>> slot_names_;
  PerDomain<std::vector<Slot>> act_slots_;
  PerDomain<std::vector<Slot>> columns_;  // The entity's name is the first.
  dialogue::TurnRenderer renderer_;
};

}  // namespace dialgym::multiwoz
