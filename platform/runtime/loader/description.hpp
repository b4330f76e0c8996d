// Plugins and tasks as JSON, for people and for remote agents.
#pragma once

#include <dialgym/spec.hpp>

#include "platform/runtime/support/json.hpp"
#include "plugin.hpp"

namespace dialgym::host {

Json describe(const Plugin& plugin);
// id, version, max_turns, error_rate, observation_width, observation_labels, action_names, failure_causes, structure.
Json describe(const TaskSpec& task);

}  // namespace dialgym::host
