// The replay buffer in a checkpoint of lspi: the steps of all episodes in flat arrays.
#pragma once

#include <cstddef>

#include <dialgym/bytes.hpp>

#include "linear-values/basis_row.hpp"

namespace dialgym::lspi {

void save_replay_buffer(Writer& writer, const linear::ReplayBuffer& buffer);
// Throws BadInput unless the episodes have these dimensions.
linear::ReplayBuffer load_replay_buffer(Reader& reader, std::size_t basis_size, std::size_t action_count);

}  // namespace dialgym::lspi
