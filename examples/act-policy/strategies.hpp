// The strategies of the policy, for the slot-filling tasks (venues) and the travel tasks (trips).
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/database.hpp>
#include <dialgym/spec.hpp>

namespace own_acts {

using Row = dialgym::TaskDatabase::Row;
using Strings = std::vector<std::string>;

// The slot-filling tasks allow an inform this many slots besides name.
inline constexpr std::size_t max_inform_slots = 5;

inline std::string format_item(std::string_view slot, std::string_view value, std::string_view relation = "=") {
  std::string text = std::string(slot).append(relation) + '"';
  for (const char character : value) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + '"';
}

inline std::string format_act(std::string_view type, const Strings& items) {
  std::string text = std::string(type) + '(';
  for (const std::string& item : items) text.append(text.ends_with('(') ? "" : ",").append(item);
  return text + ')';
}

// States the first of `slots` that the rules allow.
inline std::string format_venue_inform(const Row& row, std::span<const std::string> slots) {
  Strings items{format_item("name", row.at("name"))};
  for (const std::string& slot : slots) {
    const std::string item = format_item(slot, row.at(slot));
    if (items.size() <= max_inform_slots && !std::ranges::contains(items, item)) items.push_back(item);
  }
  return format_act("inform", items);
}

// Strings in the floats that the host keeps for a dialogue, one byte in each. They start empty.
class TextMemory {
 public:
  static constexpr std::size_t max_text_bytes = 128;  // The tasks' limit for a value.

  explicit TextMemory(std::span<float> floats) : floats_(floats) {}

  std::string get_text(std::size_t index) const {
    std::string text;
    for (const float byte : floats_.subspan(index * max_text_bytes, max_text_bytes)) {
      if (byte == 0) break;
      text += static_cast<char>(byte);
    }
    return text;
  }

  void set_text(std::size_t index, std::string_view text) const {
    const std::span bytes = floats_.subspan(index * max_text_bytes, max_text_bytes);
    std::ranges::fill(std::ranges::copy(text.substr(0, bytes.size()), bytes.begin()).out, bytes.end(), 0);
  }

 private:
  std::span<float> floats_;
};

// What a strategy that listens knows at one turn.
struct ListenerInput {
  const dialgym::TaskDatabase& database;
  std::span<const dialgym::Slot> slots;
  std::span<const dg_act_item> heard_items;  // Of the best hypothesis.
  TextMemory slot_values;                    // The last value heard for each of `slots`.
  TextMemory state;                          // state_text_count strings for the strategy's own use.

  static constexpr std::size_t state_text_count = 4;
};

std::string respond_about_venues(const ListenerInput& input);
std::string respond_about_trips(const ListenerInput& input);

// These return the acts of a strategy that does not listen. The policy repeats them until the dialogue ends.
Strings make_venue_script(std::string_view strategy, const dialgym::TaskDatabase& database,
                          const dialgym::TaskSpec& task);
Strings make_trip_script(std::string_view strategy, const dialgym::TaskDatabase& database,
                         const dialgym::TaskSpec& task);

}  // namespace own_acts
