// Turns as text, an act for each intent and domain: inform(hotel-name="acorn guest house");request(hotel-book_day)
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/acts.h>

#include "multiwoz/task.hpp"

namespace dialgym::multiwoz {

// An item of a turn or of a hypothesis, whose type may be any of the error channel's.
struct ActItem {
  std::string_view type;  // Followed by NUL.
  Domain domain;
  Slot slot;
  std::optional<Value> value;
};

struct ScoredAct {
  std::vector<ActItem> items;
  double score = 1;
};

// The empty turn, which opens a dialogue, is hello().
ScoredAct convert_turn(Items turn);
ScoredAct convert_hypothesis(const Channel& channel, Domain domain, const dialogue::Hypothesis& hypothesis);

std::string format_act(const ValueTable& values, const ScoredAct& act);
// Returns a grouped turn. Throws BadInput for one that the system cannot make.
Turn parse_system_turn(const Task& task, std::string_view text);

// See dg_query_function. Columns have the names of slots, and each row also has its `domain`.
void query_rows(const Task& task, std::span<const dg_field> constraints, dg_row_sink rows);

}  // namespace dialgym::multiwoz
