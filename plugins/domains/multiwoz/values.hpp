// Every string that a dialogue can contain, as an integer, with the properties that the rules test.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "multiwoz/schema.hpp"

namespace dialgym::multiwoz {

// The values that the rules name.
namespace literal {

inline constexpr Value empty = 0;
inline constexpr Value question = 1;  // "?". From here to `no`, a value leaves a request open.
inline constexpr Value dontcare = 2;
inline constexpr Value none = 3;
inline constexpr Value no = 4;
inline constexpr Value quote_offset = 4;  // From each of those four to the same in quotes.
inline constexpr Value yes = 9;
inline constexpr Value any = 10;
inline constexpr Value not_available = 11;
inline constexpr Value unknown = 12;
inline constexpr Value cambridge = 13;
inline constexpr Value phone_example = 14;  // Has the properties of a generated phone number.
inline constexpr Value the_same = 15;
inline constexpr Value the_same_day = 16;
inline constexpr Value monday = 17;  // The other days follow in order.
inline constexpr std::size_t day_count = 7;
inline constexpr Value first_domain_phrase = monday + day_count;
inline constexpr Value first_number = first_domain_phrase + (3 * task_domains.size());
inline constexpr std::size_t number_count = 3000;  // More than a table has rows.
inline constexpr Value first_ref = first_number + number_count;
inline constexpr Value first_phone = Value{1} << 32;  // Followed by each number of 11 digits.

enum class Phrase : std::uint8_t { the_domain, same_area, same_price_range };

constexpr Value make_phrase(Phrase phrase, Domain domain) {
  return first_domain_phrase + (3UZ * std::to_underlying(domain)) + std::to_underlying(phrase);
}
constexpr Value make_number(std::size_t number) { return first_number + number; }
constexpr Value make_ref(std::size_t row) { return first_ref + row; }
constexpr bool is_ref(Value value) { return value - first_ref < number_count; }
constexpr bool is_open(Value value) { return value >= question && value <= no; }
constexpr Value quote(Value value) { return is_open(value) ? value + quote_offset : value; }

}  // namespace literal

inline constexpr std::size_t phone_digit_count = 11;

// A value that is in the table.
using StoredValue = std::uint16_t;

struct ValueProperties {
  SlotSet valid_slots;  // Those for which the evaluator accepts it.
  StoredValue folded;   // The same in lower case.
  std::int16_t time;    // 100 H + M for H:M, otherwise -1.
};

class ValueTable {
 public:
  ValueTable();
  ValueTable(const ValueTable&) = delete;
  ValueTable& operator=(const ValueTable&) = delete;

  StoredValue intern(std::string_view text);
  // Tries the exact text, then its lower case, then a phone number.
  std::optional<Value> find(std::string_view text) const;
  std::string get_text(Value value) const;

  const ValueProperties& operator[](Value value) const {
    return properties_[value < literal::first_phone ? value : literal::phone_example];
  }

  // Whether `value` is a time outside the bound that `constraint` sets on leave_at or arrive_by.
  bool is_outside_bound(Slot slot, Value constraint, Value value) const {
    const int bound = (*this)[constraint].time;
    const int time = (*this)[value].time;
    return bound >= 0 && time >= 0 && (slot == Slot::leave_at ? time < bound : time > bound);
  }

  // Whether `value` fails a goal's `constraint`. Letter case matters.
  bool violates(SlotValue constraint, Value value) const {
    return is_time_bound(constraint.slot) ? is_outside_bound(constraint.slot, constraint.value, value)
                                          : value != constraint.value;
  }

  static constexpr bool is_time_bound(Slot slot) { return slot == Slot::leave_at || slot == Slot::arrive_by; }

 private:
  std::deque<std::string> texts_;
  std::vector<ValueProperties> properties_;
  std::unordered_map<std::string_view, StoredValue> ids_;
};

}  // namespace dialgym::multiwoz
