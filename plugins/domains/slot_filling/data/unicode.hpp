// Unicode normalization, so that strings that look the same compare equal.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace dialgym::data {

// To UTF-8 without a byte-order mark. Throws BadInput, beginning with `source`.
std::string decode_text(std::string_view bytes, const std::string& encoding, std::string_view source);

// To NFC, with one space between words and none around them.
std::string normalize_cell(std::string_view text);
// To NFKC, in which full-width and other compatibility forms are the ordinary characters.
std::string normalize_compatibility(std::string_view text);
std::string to_lower_case(std::string_view text);
std::string to_upper_case(std::string_view text);
// Whether every character of `text` is in `characters`.
bool consists_of(std::string_view text, std::u16string_view characters);
// "Price range (€)" becomes price_range.
std::string make_slot_name(std::string_view header);
// "Hôtels 2024" becomes Hotels-2024.
std::string make_ascii_name(std::string_view text);

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> candidates) {
  return std::ranges::contains(candidates, text);
}

inline bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

inline bool contains_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

}  // namespace dialgym::data
