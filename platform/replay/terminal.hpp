// A person in one role of a dialogue. Both stop at the end of input, or at "quit".
#pragma once

#include <cstdint>

#include "replay_session.hpp"

namespace dialgym::host {

// The person picks the system's actions, against the simulated user of the seed's first training dialogue.
void play_as_system(Environment& environment, std::uint64_t seed);

// The person types the user's acts, and the saved policy answers.
void play_as_user(std::shared_ptr<const DialogueSystem> system);

}  // namespace dialgym::host
