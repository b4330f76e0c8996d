#include "text.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include <dialgym/format.hpp>

namespace dialgym::host {
namespace {

// Levenshtein's, ignoring character case.
std::size_t compute_edit_distance(std::string_view from, std::string_view to) {
  const auto to_lower = [](char character) { return std::tolower(static_cast<unsigned char>(character)); };
  std::vector<std::size_t> costs(to.size() + 1);
  std::ranges::iota(costs, std::size_t{0});
  for (const char character : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t column = 1; column <= to.size(); ++column) {
      const std::size_t replaced = diagonal + (to_lower(character) == to_lower(to[column - 1]) ? 0 : 1);
      diagonal = std::exchange(costs[column], std::min({replaced, costs[column] + 1, costs[column - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

std::string suggest_name(std::string_view name, std::span<const std::string> candidates, std::string_view fallback) {
  if (candidates.empty()) return "there are none";
  name = name.substr(0, 200);
  const auto distance = [&](const std::string& candidate) { return compute_edit_distance(name, candidate); };
  const std::string& nearest = *std::ranges::min_element(candidates, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, name.size() / 3)) {
    return format_text("did you mean '{}'?", nearest);
  }
  if (candidates.size() > 12 && !fallback.empty()) return std::string(fallback);
  return "choose from " + (candidates | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>());
}

}  // namespace dialgym::host
