// The text and the tool calls of a dialogue, from its record. Each function simulates the dialogue again.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text_interface.hpp"

namespace dialgym::host {

// The system's full act at each decision that was not wasted.
std::vector<std::string> list_system_acts(const Task& task, std::uint64_t seed, const ActionSequence& actions);

// A JSON list of the calls that make `act` the environment's next. It omits the searches that an earlier act's list
// had.
Json convert_to_tool_calls(const TextInterface& text, const EnvInstance& environment, std::string_view act);
// The same, without any search.
Json convert_to_act_calls(const TextInterface& text, std::string_view act);

// Gives each turn of the environment's transcript its `text`, and the `tool_calls` of its reply.
void add_transcript_text(const TextInterface& text, const EnvInstance& environment, Json& transcript);

}  // namespace dialgym::host
