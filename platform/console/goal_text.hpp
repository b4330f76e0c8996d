// A transcript's user goal as English sentences.
#pragma once

#include "platform/runtime/support/json.hpp"

namespace dialgym::host {

// `goal` is a transcript's goal_start or goal_end. Its `constraints` and `requests` have the meaning that
// docs/formats.md gives them. Any other member, or one of another shape, is listed under its key.
std::string format_goal(const Json& goal);

}  // namespace dialgym::host
