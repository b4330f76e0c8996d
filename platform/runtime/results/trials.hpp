// Repeated trials of the same test dialogues, for an agent that samples its actions.
#pragma once

#include <cstddef>
#include <span>

#include "platform/runtime/env/dialogue_record.hpp"
#include "platform/runtime/support/json.hpp"
#include "result.hpp"

namespace dialgym::host {

// A result's `test`, with the scores of the first trial and pass^k over all. `records` has one trial after another.
Json make_trials_json(const TaskSpec& task, std::span<const DialogueRecord> records, std::size_t trial_count,
                      double seconds);

}  // namespace dialgym::host
