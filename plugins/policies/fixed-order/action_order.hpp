// A fixed order of actions, which reads only the mask.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dialgym::fixed_order {

struct ActionOrder {
  std::vector<std::int32_t> actions;
  bool is_priority = false;  // Each turn starts at the first action, instead of after the previous turn's.

  // The next allowed action from `position`, cyclically, or else the mask's first. `position` starts at 0.
  std::int32_t select_action(std::span<const std::uint8_t> mask, std::size_t& position) const {
    for (std::size_t offset = 0; offset < actions.size(); ++offset) {
      const std::size_t index = (position + offset) % actions.size();
      if (mask[static_cast<std::size_t>(actions[index])] == 0) continue;
      if (!is_priority) position = index + 1;
      return actions[index];
    }
    return static_cast<std::int32_t>(std::ranges::find(mask, 1) - mask.begin());
  }
};

}  // namespace dialgym::fixed_order
