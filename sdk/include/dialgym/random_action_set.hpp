// A random decision on a multi-binary task.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "actions.hpp"
#include "random.hpp"

namespace dialgym {

// 1 to 5 distinct actions that `mask` allows. Their number and the actions are uniform.
class RandomActionSet {
 public:
  RandomActionSet(std::span<const std::uint8_t> mask, Random& random) {
    const std::size_t drawn_size = 1 + random.below(indexes_.size());
    std::size_t size = 0;  // Less than drawn_size if the mask allows fewer actions.
    for (auto entry = mask.begin(); entry != mask.end() && size < drawn_size; ++entry) size += *entry;
    while (size_ < size) {
      const std::size_t action = random.below(mask.size());
      if (mask[action] == 0 || std::ranges::contains(get_indexes(), static_cast<std::int32_t>(action))) continue;
      // An insertion without branches.
      auto largest = static_cast<std::int32_t>(action);
      for (std::int32_t& index : std::span(indexes_).first(size_)) {
        const std::int32_t smaller = std::min(index, largest);
        largest = std::max(index, largest);
        index = smaller;
      }
      indexes_[size_++] = largest;
    }
  }

  // In ascending order.
  ActionSet get_indexes() const { return {indexes_.data(), size_}; }

 private:
  std::array<std::int32_t, 5> indexes_{};
  std::size_t size_ = 0;
};

}  // namespace dialgym
