#include "unicode.hpp"

#include <algorithm>
#include <utility>

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <dialgym/error.hpp>

namespace dialgym::data {
namespace {

using icu::UnicodeString;

std::string to_utf8(const UnicodeString& text) { return text.toUTF8String<std::string>(); }

UnicodeString normalize_text(const UnicodeString& text, const icu::Normalizer2* (*get_normalizer)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  return get_normalizer(status)->normalize(text, status);
}

bool is_mark(UChar32 character) { return (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0; }

// The runs of characters that satisfy `is_kept`, joined by `separator`. One that satisfies `is_skipped` ends no run.
std::string join_words(const UnicodeString& text, char16_t separator, bool (*is_kept)(UChar32),
                       bool (*is_skipped)(UChar32)) {
  UnicodeString joined;
  bool in_gap = false;
  for (std::int32_t index = 0; index < text.length(); index = text.moveIndex32(index, 1)) {
    const UChar32 character = text.char32At(index);
    if (is_skipped(character)) continue;
    const bool after_gap = std::exchange(in_gap, !is_kept(character));
    if (in_gap) continue;
    if (after_gap && joined.length() > 0) joined += separator;
    joined += character;
  }
  return to_utf8(joined);
}

// A soft hyphen, a zero-width space, or a byte-order mark where two files were joined.
bool is_invisible(UChar32 character) { return character == 0xad || character == 0x200b || character == 0xfeff; }

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& encoding, std::string_view source) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (status > U_ZERO_ERROR) throw BadInput("unknown encoding '{}'; try utf-8, utf-16 or windows-1252", encoding);

  std::u16string units(bytes.size() + 1, u'\0');
  char16_t* end = units.data();
  const char* next = bytes.data();
  ucnv_toUnicode(converter.getAlias(), &end, end + units.size(), &next, next + bytes.size(), nullptr, 1, &status);
  std::u16string_view text(units.data(), end);
  if (status > U_ZERO_ERROR || text.contains(u'\0')) {
    throw BadInput(
        "{}, line {}: invalid {} text{}; save the file as UTF-8, or name its encoding, as in "
        "--encoding windows-1252 or --encoding utf-16",
        source, std::ranges::count(text.substr(0, text.find(u'\0')), u'\n') + 1, encoding,
        text.contains(u'\0') ? " (a NUL byte)" : "");
  }
  if (text.starts_with(u'\ufeff')) text.remove_prefix(1);
  return to_utf8(UnicodeString::readOnlyAlias(text));
}

std::string normalize_cell(std::string_view text) {
  const auto is_visible = [](UChar32 character) {
    return u_isUWhiteSpace(character) == 0 && u_charType(character) != U_CONTROL_CHAR;
  };
  return join_words(normalize_text(UnicodeString::fromUTF8(text), icu::Normalizer2::getNFCInstance), u' ', is_visible,
                    is_invisible);
}

std::string to_lower_case(std::string_view text) {
  if (is_ascii(text)) {
    std::string lower_text(text);
    for (char& byte : lower_text) byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    return lower_text;
  }
  return to_utf8(UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()));
}

std::string to_upper_case(std::string_view text) {
  return to_utf8(UnicodeString::fromUTF8(text).toUpper(icu::Locale::getRoot()));
}

bool consists_of(std::string_view text, std::u16string_view characters) {
  const UnicodeString units = UnicodeString::fromUTF8(text);
  return std::u16string_view(units).find_first_not_of(characters) == std::u16string_view::npos;
}

std::string normalize_compatibility(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  return to_utf8(normalize_text(UnicodeString::fromUTF8(text), icu::Normalizer2::getNFKCInstance));
}

std::string make_slot_name(std::string_view header) {
  const auto is_word_character = [](UChar32 character) { return u_isalnum(character) != 0 || is_mark(character); };
  return join_words(UnicodeString::fromUTF8(normalize_compatibility(to_lower_case(header))), u'_', is_word_character,
                    is_invisible);
}

std::string make_ascii_name(std::string_view text) {
  const auto is_word_character = [](UChar32 character) {
    return character == '_' || (character < 0x80 && u_isalnum(character) != 0);
  };
  return join_words(normalize_text(UnicodeString::fromUTF8(text), icu::Normalizer2::getNFDInstance), u'-',
                    is_word_character, is_mark);
}

}  // namespace dialgym::data
