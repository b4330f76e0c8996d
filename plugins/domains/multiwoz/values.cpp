#include "multiwoz/values.hpp"

#include <limits>

#include <dialgym/error.hpp>
#include <dialgym/numbers.hpp>

#include "dialogue/vocabulary.hpp"

namespace dialgym::multiwoz {
namespace {

// In the order of the constants of `literal`.
constexpr std::string_view literal_texts[]{"",
                                           "?",
                                           "dontcare",
                                           "none",
                                           "no",
                                           R"("?")",
                                           R"("dontcare")",
                                           R"("none")",
                                           R"("no")",
                                           "yes",
                                           "any",
                                           "not available",
                                           "unknown",
                                           "cambridge",
                                           "00000000000",
                                           "the same",
                                           "the same day",
                                           "monday",
                                           "tuesday",
                                           "wednesday",
                                           "thursday",
                                           "friday",
                                           "saturday",
                                           "sunday"};
static_assert(std::size(literal_texts) == literal::first_domain_phrase);

constexpr std::string_view digit_characters = "0123456789";

bool has_digits(std::string_view text, std::size_t count) {
  return text.size() == count && text.find_first_not_of(digit_characters) == std::string_view::npos;
}

std::string pad_number(std::size_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - digits.size(), '0') + digits;
}

std::int16_t parse_time(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon > 2 || text.size() > colon + 3) return -1;
  const auto hours = parse_number<std::uint8_t>(text.substr(0, colon));
  const auto minutes = parse_number<std::uint8_t>(text.substr(colon + 1));
  return static_cast<std::int16_t>(hours && minutes ? (100 * *hours) + *minutes : -1);
}

bool is_postcode(std::string_view text) {
  if (!text.starts_with("cb")) return text == "pe296fl";
  const std::size_t end = text.find_first_not_of(digit_characters, 2);
  if (end < 3 || end > 5) return false;
  const std::string_view letters = text.substr(end);
  return (letters.size() == 2 || letters.size() == 3) &&
         std::ranges::all_of(letters, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

SlotSet find_valid_slots(std::string_view text, std::string_view folded, int time) {
  constexpr std::string_view areas[]{"centre", "east", "north", "south", "west"};
  constexpr std::string_view flags[]{"yes", "no", "none"};
  constexpr std::string_view price_ranges[]{"cheap", "moderate", "expensive", "free"};
  const bool is_time = text.size() == 5 && time >= 0 && time / 100 <= 24 && time % 100 < 60;
  SlotSet slots;
  slots.bits = ~0U;
  const auto require = [&](Slot slot, bool is_valid) {
    if (!is_valid) slots.erase(slot);
  };
  require(Slot::area, std::ranges::contains(areas, folded));
  require(Slot::arrive_by, is_time);
  require(Slot::leave_at, is_time);
  require(Slot::day, std::ranges::contains(std::span(literal_texts).subspan(literal::monday), folded));
  require(Slot::duration, text.contains("minute"));
  require(Slot::internet, std::ranges::contains(flags, text));
  require(Slot::parking, std::ranges::contains(flags, text));
  require(Slot::phone, has_digits(text, phone_digit_count));
  require(Slot::postcode, is_postcode(text));
  require(Slot::price, text.contains("pound"));
  require(Slot::price_range, std::ranges::contains(price_ranges, text));
  require(Slot::stars, has_digits(text, 1));
  require(Slot::train_id, folded.starts_with("tr") && has_digits(folded.substr(2), 4));
  return slots;
}

}  // namespace

ValueTable::ValueTable() {
  ids_.reserve(1 << 14);
  for (const std::string_view text : literal_texts) intern(text);
  for (const Domain domain : task_domains) {
    for (const char* phrase : {"the ", "same area as the ", "in the same price range as the "}) {
      intern(phrase + std::string(schemas[domain].name));
    }
  }
  for (std::size_t number = 0; number < literal::number_count; ++number) intern(std::to_string(number));
  for (std::size_t row = 0; row < literal::number_count; ++row) intern(pad_number(row, 8));
  // For full acts and queries.
  for (std::size_t minute = 0; minute < 25UZ * 60; ++minute) {
    intern(pad_number(minute / 60, 2) + ':' + pad_number(minute % 60, 2));
  }
}

StoredValue ValueTable::intern(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  if (texts_.size() >= std::numeric_limits<StoredValue>::max()) throw BadInput("it has too many distinct values");
  const auto value = static_cast<StoredValue>(texts_.size());
  ids_.emplace(texts_.emplace_back(text), value);
  const std::string folded = dialogue::to_lower_case(text);
  const std::int16_t time = parse_time(text);
  properties_.push_back({find_valid_slots(text, folded, time), value, time});
  if (folded != text) {
    const StoredValue folded_value = intern(folded);
    properties_[value].folded = folded_value;
  }
  return value;
}

std::optional<Value> ValueTable::find(std::string_view text) const {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  if (const auto found = ids_.find(dialogue::to_lower_case(text)); found != ids_.end()) return found->second;
  if (!has_digits(text, phone_digit_count)) return std::nullopt;
  return literal::first_phone + parse_number<Value>(text).value_or(0);
}

std::string ValueTable::get_text(Value value) const {
  return value < literal::first_phone ? texts_[value] : pad_number(value - literal::first_phone, phone_digit_count);
}

}  // namespace dialgym::multiwoz
