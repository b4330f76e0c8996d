// The system side: the action mask, the mapping of summary actions to full acts, and the handcrafted policy.
// Each depends only on the tracker.
#pragma once

#include "travel/tracker.hpp"

namespace dialgym::travel {

bool is_allowed(SummaryAction summary_action, const Tracker& tracker);
// Makes the full act of an allowed action.
void execute(SummaryAction summary_action, const Tracker& tracker, const Database& database, Act& act);
// The handcrafted policy. Always returns an allowed action.
SummaryAction select_expert_action(const Tracker& tracker);

}  // namespace dialgym::travel
