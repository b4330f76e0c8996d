// The replay buffer in a checkpoint of dqn or hrl.
#pragma once

#include <cstddef>
#include <cstdint>

#include <dialgym/bytes.hpp>

#include "rl/replay_buffer.hpp"

namespace dialgym::q_learning {

// The rows are the network's inputs.
using Episode = rl::Episode<std::int32_t>;
using ReplayBuffer = rl::ReplayBuffer<std::int32_t>;

void save_replay_buffer(Writer& writer, const ReplayBuffer& buffer);
// Throws BadInput unless the episodes have these dimensions.
ReplayBuffer load_replay_buffer(Reader& reader, std::size_t input_width, std::size_t action_count);

}  // namespace dialgym::q_learning
