// States and episodes as sparse values of basis functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <dialgym/policy.hpp>

#include "rl/replay_buffer.hpp"

namespace dialgym::linear {

using BasisRow = rl::SparseRow<std::uint16_t>;
using Episode = rl::Episode<std::uint16_t>;
using ReplayBuffer = rl::ReplayBuffer<std::uint16_t>;

// Reusable storage for one row.
struct BasisBuffer {
  std::vector<std::uint16_t> indices;
  std::vector<float> values;

  BasisRow row() const { return {indices, values}; }
};

// Extends `basis` to cover dialogue `index`, and returns that dialogue in terms of the basis.
Episode encode_episode(auto& basis, const Dialogues& dialogues, std::size_t index) {
  const std::size_t first = dialogues.offsets[index];
  const std::size_t end = dialogues.offsets[index + 1];
  const std::size_t width = dialogues.features.extent(1);
  basis.extend({dialogues.features.data_handle() + (first * width), (end - first) * width});
  Episode episode{.row_width = basis.size(), .mask_width = dialogues.masks.extent(1)};
  episode.reserve(end - first, (end - first) * basis.size());
  BasisBuffer state;
  for (std::size_t turn = first; turn < end; ++turn) {
    const std::int32_t action = dialogues.actions[turn];
    if (action < 0 || std::cmp_greater_equal(action, episode.mask_width)) {
      throw BadInput("action index {} of a dialogue is out of range 0..{}", action, episode.mask_width - 1);
    }
    basis.expand(row(dialogues.features, turn), state);
    episode.add_step(state.row(), row(dialogues.masks, turn), action, dialogues.rewards[turn]);
  }
  return episode;
}

}  // namespace dialgym::linear
