// The iteration order of a 64-bit CPython 2.7 dictionary. PyDial's tie-breaks and item orders follow it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace dialgym::slot_filling {

constexpr std::uint64_t python_hash(std::string_view text) {
  if (text.empty()) return 0;
  std::uint64_t hash = std::uint64_t{static_cast<std::uint8_t>(text.front())} << 7;
  for (const char character : text) hash = (hash * 1000003) ^ static_cast<std::uint8_t>(character);
  return hash ^ text.size();
}

// The number of buckets that sort_by_hash needs for this many keys.
constexpr std::size_t get_bucket_count(std::size_t keys) { return std::bit_ceil((4 * std::max(keys, 1UZ)) + 1); }

// Reorders distinct keys, given in the order of insertion. A key is an index into `hashes`.
template <class Key>
void sort_by_hash(std::span<Key> keys, std::span<const std::uint64_t> hashes, std::span<Key> buckets) {
  constexpr Key empty_bucket = std::numeric_limits<Key>::max();
  if (keys.size() < 2) return;
  for (std::size_t size = 8;;) {
    // The table grows when two-thirds full, and its keys are reinserted in bucket order.
    const std::size_t max_load = ((2 * size) + 2) / 3;
    const std::span<Key> table = buckets.first(size);
    std::ranges::fill(table, empty_bucket);
    for (const Key key : keys.first(std::min(max_load, keys.size()))) {
      std::uint64_t probe = hashes[key];
      for (std::uint64_t perturbation = probe; table[probe & (size - 1)] != empty_bucket; perturbation >>= 5) {
        probe = (5 * probe) + perturbation + 1;
      }
      table[probe & (size - 1)] = key;
    }
    std::size_t key_count = 0;
    for (const Key key : table) {
      table[key_count] = key;
      key_count += key != empty_bucket ? 1 : 0;
    }
    std::ranges::copy(table.first(key_count), keys.begin());
    if (keys.size() < max_load) return;
    size = get_bucket_count(max_load);
  }
}

}  // namespace dialgym::slot_filling
