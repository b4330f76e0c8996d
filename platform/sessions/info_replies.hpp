// The replies that tell an agent more than a step does. They change no dialogue.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog.hpp"
#include "session_envs.hpp"

namespace dialgym::host::sessions {

// Throws RequestError unless the dialogues of this task and split can give these keys.
void validate_info_keys(std::span<const InfoKey> keys, const Task& task, Split split);

// The reply to `transcript`, `info`, `query`, `tools`, `convert` or `result`. Throws RequestError.
std::string answer_read_request(const Request& request, const ServedTask& served, const SessionEnvs& envs,
                                EpisodeScheduler& scheduler);

}  // namespace dialgym::host::sessions
