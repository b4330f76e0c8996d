// Dialogue acts, with slots and values as indices into a Vocabulary.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "dialogue/small_vector.hpp"

namespace dialgym::dialogue {

using SlotId = std::uint8_t;
using SlotSet = std::uint64_t;  // One bit per slot.

inline constexpr std::size_t max_slots = 64;
inline constexpr SlotId type_slot = max_slots;    // type="restaurant"
inline constexpr SlotId no_slot = max_slots + 1;  // ="dontcare"

constexpr SlotSet slot_bit(SlotId slot) { return SlotSet{1} << slot; }

// Removes and returns the lowest slot of a non-empty set.
constexpr SlotId pop_first_slot(SlotSet& slots) {
  const auto slot = static_cast<SlotId>(std::countr_zero(slots));
  slots &= slots - 1;
  return slot;
}

// An index into one slot's values.
using Value = std::uint16_t;

inline constexpr Value dontcare = 0;
inline constexpr Value unknown_value = 0xfffd;  // Read from text, and not in the vocabulary.
inline constexpr Value none = 0xfffe;           // name=none in an act; "not mentioned" in a belief.
inline constexpr Value no_value = 0xffff;

struct alignas(4) Item {
  SlotId slot = no_slot;
  bool negated = false;  // slot!=value
  Value value = no_value;

  constexpr Item() = default;
  constexpr Item(SlotId slot, Value value = no_value, bool negated = false)
      : slot(slot), negated(negated), value(value) {}

  constexpr bool has_value() const { return value != no_value; }
  friend constexpr bool operator==(Item left, Item right) {
    return std::bit_cast<std::uint32_t>(left) == std::bit_cast<std::uint32_t>(right);
  }
};

// The user's act types come first.
enum class ActType : std::uint8_t {
  hello,
  thankyou,
  ack,
  bye,
  inform,
  request,
  reqalts,
  reqmore,
  confirm,
  affirm,
  negate,
  deny,
  repeat,
  null,
  select,
};

inline constexpr std::size_t user_type_count = 14;
inline constexpr std::array<std::string_view, 15> type_names{"hello",   "thankyou", "ack",     "bye",     "inform",
                                                             "request", "reqalts",  "reqmore", "confirm", "affirm",
                                                             "negate",  "deny",     "repeat",  "null",    "select"};

constexpr std::string_view get_type_name(ActType type) { return type_names[static_cast<std::size_t>(type)]; }

struct Act {
  ActType type = ActType::null;
  SmallVector<Item, 6> items{};  // Few acts have more than a name and five slots.

  void set(ActType new_type, std::same_as<Item> auto... new_items) {
    type = new_type;
    items.assign_elements(new_items...);
  }

  // Equal acts have equal keys, and a key identifies an act of under two items. It takes no branch.
  std::uint64_t get_key() const {
    const std::uint32_t only_item = std::bit_cast<std::uint32_t>(items.front()) & -std::uint32_t{items.size() == 1};
    return (items.size() << 40) | (std::uint64_t{std::to_underlying(type)} << 32) | only_item;
  }

  // Ignores the order of the items.
  friend bool operator==(const Act& left, const Act& right) {
    return left.get_key() == right.get_key() &&
           (left.items.size() < 2 || std::is_permutation(left.items.begin(), left.items.end(), right.items.begin()));
  }
};

struct Hypothesis {
  Act act;
  double score = 1;
};

}  // namespace dialgym::dialogue
