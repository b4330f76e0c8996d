// Acts as text: inform(food="indian",area!="north"), request(phone), inform(="dontcare").
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dialogue/act.hpp"
#include "dialogue/vocabulary.hpp"

namespace dialgym::dialogue {

inline constexpr std::size_t max_act_bytes = 1 << 20;
inline constexpr std::size_t max_act_items = 4096;

// The name of each ActType. A domain may add types of its own after those of `type_names`.
using TypeNames = std::span<const std::string_view>;

// The unquoted texts of an item's parts, or null for a part that it lacks. They live as long as `vocabulary`.
const char* get_slot_text(Item item, const Vocabulary& vocabulary);
const char* get_value_text(Item item, const Vocabulary& vocabulary);

std::string format_item(Item item, const Vocabulary& vocabulary);
std::string format_act(const Act& act, const Vocabulary& vocabulary, TypeNames types = type_names);

// Also accepts any letter case, whitespace, single or no quotes, and `bye` for `bye()`.
// Throws BadInput for an unknown type or slot, and for an unknown value of an informable slot.
Act parse_act(std::string_view text, const Vocabulary& vocabulary, TypeNames types = type_names);

struct ActText {
  ActType type;
  std::vector<std::string_view> items;
};

// As parse_act, but without looking up slots and values. The result points into `text`.
ActText split_act(std::string_view text, const Vocabulary& vocabulary);

// Case-insensitive. Throws BadInput, with the most similar slot's name, if there is no such slot.
SlotId parse_slot(std::string_view name, const Vocabulary& vocabulary);

// The start of `text`, for an error message.
std::string truncate_text(std::string_view text);

}  // namespace dialgym::dialogue
