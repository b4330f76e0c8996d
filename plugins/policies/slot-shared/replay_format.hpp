// The replay buffer of slot-shared, which holds episodes of any domains of one shape, and its checkpoint format.
#pragma once

#include <cstddef>
#include <cstdint>

#include <dialgym/bytes.hpp>

#include "rl/replay_buffer.hpp"
#include "state.hpp"

namespace dialgym::slot_shared {

// A row is a state, including its mask. Rows are delta-encoded, because a step changes few entries.
// An action is an index into the state's actions.
using Episode = rl::Episode<std::uint16_t>;
using ReplayBuffer = rl::ReplayBuffer<std::uint16_t>;

inline constexpr std::size_t max_state_width = 65'536;

// Of the domain that the episode comes from.
std::size_t get_slot_count(const Episode& episode, const Shape& shape);

void save_replay_buffer(Writer& writer, const ReplayBuffer& buffer, const Shape& shape);
// Throws BadInput unless the episodes have this shape.
ReplayBuffer load_replay_buffer(Reader& reader, const Shape& shape);

}  // namespace dialgym::slot_shared
