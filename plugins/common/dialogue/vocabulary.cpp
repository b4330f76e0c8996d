#include "dialogue/vocabulary.hpp"

#include <algorithm>
#include <functional>
#include <locale>
#include <stdexcept>
#include <utility>

#include <boost/nowide/utf/utf.hpp>

namespace dialgym::dialogue {
namespace {

// ASCII only, so that dialogues do not depend on the locale.
constexpr char to_lower_ascii(char character) {
  return character >= 'A' && character <= 'Z' ? static_cast<char>(character - 'A' + 'a') : character;
}

constexpr bool is_whitespace(char character) {
  return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

// The code points in lower case. A run of invalid bytes becomes U+FFFD, which JSON output has in their place.
std::wstring fold_case(std::string_view text) {
  constexpr wchar_t replacement = L'\uFFFD';
  static const std::locale unicode("C.UTF-8");
  const auto& facet = std::use_facet<std::ctype<wchar_t>>(unicode);
  std::wstring folded;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = next;
    auto character = static_cast<wchar_t>(boost::nowide::utf::utf_traits<char>::decode(next, text.end()));
    if (!boost::nowide::utf::is_valid_codepoint(character)) {
      character = replacement;
      next = start + 1;
    }
    if (character == L'\u0307') continue;  // The lower case of U+0130 is i with this combining dot.
    // Through upper case, so that both forms of the Greek sigma compare equal.
    if (character != replacement || !folded.ends_with(replacement)) folded += facet.tolower(facet.toupper(character));
  }
  return folded;
}

// The index of the first element whose text equals `text` after fold_case. Text in ASCII matches none.
template <class Index>
std::optional<Index> find_folded(std::string_view text, const auto& elements, auto get_text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::nullopt;
  const auto found = std::ranges::find(elements, fold_case(text),
                                       [&](const auto& element) { return fold_case(std::invoke(get_text, element)); });
  return found == elements.end() ? std::nullopt : std::optional(static_cast<Index>(found - elements.begin()));
}

}  // namespace

std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) character = to_lower_ascii(character);
  return lower;
}

std::string_view trim_whitespace(std::string_view text) {
  while (!text.empty() && is_whitespace(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_whitespace(text.back())) text.remove_suffix(1);
  return text;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, to_lower_ascii, to_lower_ascii);
}

// FNV-1a, with the bit that distinguishes the letter case set in every byte.
std::size_t SlotVocabulary::HashIgnoringCase::operator()(std::string_view text) const {
  std::size_t hash = 0xcbf29ce484222325;
  for (const char character : text) hash = (hash ^ static_cast<std::uint8_t>(character | 0x20)) * 0x100000001b3;
  return hash;
}

SlotVocabulary::SlotVocabulary(std::string name, const std::vector<std::string>& listed, bool is_constraint)
    : listed_count_(listed.size()), is_constraint_(is_constraint), name_(std::move(name)) {
  intern("dontcare");
  for (const std::string& value : listed) intern(value);
}

std::optional<Value> SlotVocabulary::find(std::string_view text) const {
  const auto found = ids_.find(text);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Value> SlotVocabulary::find_typed(std::string_view text) const {
  return find(text).or_else([&] { return find_folded<Value>(text, values_, std::identity()); });
}

Value SlotVocabulary::intern(const std::string& text) {
  if (const auto known = find(text)) return *known;
  if (values_.size() == unknown_value) throw std::length_error("the slot " + name_ + " has too many values");
  const auto value = static_cast<Value>(values_.size());
  values_.push_back(text);
  ids_.emplace(text, value);
  return value;
}

std::optional<SlotId> Vocabulary::find(std::string_view slot) const {
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (equal_ignoring_case(slots[index].name(), slot)) return static_cast<SlotId>(index);
  }
  return std::nullopt;
}

std::optional<SlotId> Vocabulary::find_typed(std::string_view slot) const {
  return find(slot).or_else([&] { return find_folded<SlotId>(slot, slots, &SlotVocabulary::name); });
}

}  // namespace dialgym::dialogue
