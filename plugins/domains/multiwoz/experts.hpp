// The handcrafted policies. They decide from what the system heard alone.
#pragma once

#include "multiwoz/tracker.hpp"

namespace dialgym::multiwoz {

using ActionList = StaticVector<std::int32_t, system_tuple_count>;

// rule_system.cpp: ConvLab-3's rule system, which makes items directly and ignores the mask. Replaces `turn`.
void make_rule_system_turn(const Model& model, const Tracker& tracker, Items user_turn, Draws& draws, Turn& turn);

// strict_expert.cpp: a policy for the strict rules, with or without noise. Returns ascending, allowed actions.
ActionList choose_strict_expert_actions(const Model& model, const Tracker& tracker);

}  // namespace dialgym::multiwoz
