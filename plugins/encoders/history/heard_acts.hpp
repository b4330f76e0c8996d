// Reading the heard items of one turn as acts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>

#include <dialgym/abi/heard.h>
#include <dialgym/random.hpp>

namespace dialgym::history {

using Act = std::span<const dg_heard_item>;

inline constexpr std::array<std::string_view, 11> user_act_types{
    "inform", "request", "confirm", "affirm", "negate", "deny", "reqalts", "hello", "thankyou", "ack", "bye"};

inline std::string_view get_act_type(Act act) { return act.empty() ? "" : static_cast<const char*>(act.front().type); }

// Small enough for a float to hold exactly.
inline float hash_act(Act act) {
  std::uint64_t hash = 0;
  for (const char character : get_act_type(act)) hash = (hash * 31) + static_cast<std::uint64_t>(character);
  for (const dg_heard_item& item : act) hash = derive_seed(hash, (item.slot * 1'000'003LL) + item.entry);
  return static_cast<float>(hash % (1U << 24U));
}

inline Act get_system_act(std::span<const dg_heard_item> heard) {
  return {heard.begin(), std::ranges::find_if(heard, [](const auto& item) { return item.rank != DG_NONE; })};
}

// The acts of the n-best list, in its order.
inline auto get_hypotheses(std::span<const dg_heard_item> heard) {
  const auto same_act = [](const dg_heard_item& one, const dg_heard_item& other) { return one.rank == other.rank; };
  return heard.subspan(get_system_act(heard).size()) | std::views::chunk_by(same_act);
}

}  // namespace dialgym::history
