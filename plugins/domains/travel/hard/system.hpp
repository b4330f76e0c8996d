// The system side of the hard settings. Each function depends only on the tracker.
#pragma once

#include "travel/hard/actions.hpp"
#include "travel/hard/tracker.hpp"

namespace dialgym::travel::hard {

// Whether the action has a valid act. It says nothing about whether the action is useful.
bool is_allowed(Action action, const Tracker& tracker);
// Makes the full act of an allowed action.
void execute(Action action, const Tracker& tracker, const Database& database, Act& act);
// expert.cpp. The handcrafted policy. Always returns an allowed action.
Action select_expert_action(const Tracker& tracker);

}  // namespace dialgym::travel::hard
