// Reading a slot's distribution without regard to which value is which.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "spec.hpp"

namespace dialgym {

// Inserts `item` into `ranking`, which is in descending order of key and padded with items of key 0. Returns the item
// that is left over. An item whose key is not positive is never inserted.
template <class T, class GetKey = std::identity>
T insert_ranked(std::span<T> ranking, T item, GetKey get_key = {}) {
  for (auto ranked = ranking.begin(); ranked != ranking.end() && std::invoke(get_key, item) > 0; ++ranked) {
    if (std::invoke(get_key, item) > std::invoke(get_key, *ranked)) std::swap(item, *ranked);
  }
  return item;
}

// Fills `out` with the group's highest beliefs, in falling order and then zeros. "Not mentioned" is left out.
inline void top_beliefs(const Group& group, std::span<const float> vector, std::span<float> out) {
  std::ranges::fill(out, 0.0F);
  if (out.empty()) return;
  // Nearly all beliefs are 0, so few are ever inserted.
  for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
    const float belief = vector[static_cast<std::size_t>(entry)];
    if (belief > out.back() && entry != group.none_entry) insert_ranked(out, belief);
  }
}

}  // namespace dialgym
