// The checks of the extensions that take other actions than an index. Each throws if the domain breaks its contract.
#pragma once

#include "probe_env.hpp"

namespace dialgym::host {

void check_action_sets(const Task& task, const Trace& trace);
void check_acts(const Task& task, const Trace& trace);
void check_belief_input(const Task& task, const Trace& trace);

}  // namespace dialgym::host
