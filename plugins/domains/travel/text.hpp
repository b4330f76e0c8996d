// The text mode of a travel task; see abi/text.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/text.hpp>

#include "dialogue/text/turn_renderer.hpp"
#include "travel/booking_state.hpp"
#include "travel/task.hpp"

namespace dialgym::travel {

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
  Act make_act(const ToolCallView& call) const;
  Act make_selection_act(const ToolCallView& call) const;
  Act make_no_result(const ToolCallView& call) const;

  const Database* database_;
  const Vocabulary* vocabulary_;
  bool is_hard_, has_noise_;
  std::vector<SlotId> constraint_slots_;
  TurnRenderer renderer_;
};

}  // namespace dialgym::travel
