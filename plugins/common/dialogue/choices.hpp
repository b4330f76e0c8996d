// The valid choices, for the message about an unknown word.
#pragma once

#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>

#include "dialogue/act_text.hpp"
#include "dialogue/neighbour_table.hpp"

namespace dialgym::dialogue {

std::string join_choices(std::ranges::sized_range auto&& choices) {
  constexpr std::size_t max_choices = 15;
  std::string text;
  for (const std::string_view choice : choices | std::views::take(max_choices)) {
    text += (text.empty() ? "" : ", ") + truncate_text(choice);
  }
  return std::ranges::size(choices) > max_choices ? text + ", ..." : text;
}

// " (did you mean 'thai'?)", or empty if no choice is within a few edits of `word`.
std::string suggest_choice(std::string_view word, std::ranges::range auto&& choices) {
  if (word.empty() || word.size() > max_word_bytes) return {};
  const EditDistance from(to_lower_case(word));
  std::size_t min_distance = 2 + ((word.size() + 1) / 5);
  std::string suggestion;
  for (const std::string_view choice : choices) {
    if (choice.size() >= word.size() + min_distance || word.size() >= choice.size() + min_distance) continue;
    if (const std::size_t distance = from.compute_distance(to_lower_case(choice)); distance < min_distance) {
      min_distance = distance;
      suggestion = " (did you mean '" + truncate_text(choice) + "'?)";
    }
  }
  return suggestion;
}

std::string describe_choices(std::string_view word, std::ranges::sized_range auto&& choices) {
  return suggest_choice(word, choices) + "; expected one of " + join_choices(choices);
}

}  // namespace dialgym::dialogue
