// Scoring a system on validation or test dialogues. Nothing here can reach a clean target.
#pragma once

#include <vector>

#include "dialogue_system.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "run_listener.hpp"

namespace dialgym::host {

// Simulates the dialogues 0..count-1 of the split, without exploration. A `thread_count` of 0 uses every core.
std::vector<DialogueRecord> evaluate_policy(const DialogueSystem& system, std::uint64_t run_seed, Split split,
                                            std::size_t count, std::size_t thread_count,
                                            RunListener* listener = nullptr);

}  // namespace dialgym::host
