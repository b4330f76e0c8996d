// What the observations and specs of all settings share.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <dialgym/spec.hpp>

#include "travel/search.hpp"

namespace dialgym::travel {

inline constexpr std::array<std::string_view, 4> count_names{"0", "1", "2-4", "5+"};

// The index in count_names of a search's count.
constexpr int get_count_entry(int count) { return std::min(count, 2) + (count == SearchResult::max_count ? 1 : 0); }

// The labels are NAME=ENTRY.
inline Group& add_group(Layout& layout, const std::string& name, dg_group_kind kind,
                        std::span<const std::string_view> entries) {
  Strings labels;
  for (const std::string_view entry : entries) labels.push_back(name + '=' + std::string(entry));
  return layout.add(name, kind, labels);
}

inline std::int32_t index_or_none(std::optional<Subtask> subtask) { return subtask ? std::int32_t{*subtask} : DG_NONE; }

}  // namespace dialgym::travel
