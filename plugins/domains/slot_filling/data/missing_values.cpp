#include "missing_values.hpp"

#include <algorithm>

#include "unicode.hpp"

namespace dialgym::data {
namespace {

constexpr std::size_t max_marker_bytes = 64;
constexpr std::u16string_view dashes = u"-\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u30fc";

// "?", "--", "(...)". Symbols that serve as ratings or prices, such as "***" and "$$", are values.
bool is_punctuation_marker(std::string_view text) {
  return consists_of(text, std::u16string(dashes) + u"?\u00bf\u061f._/ ()[]{}<>\"'");
}

// "(blank)" becomes "blank", and "N.A." becomes "N.A".
std::string_view trim_punctuation(std::string_view text) {
  constexpr std::string_view punctuation = "()[]{}<>-_.? \"'";
  text.remove_prefix(std::min(text.find_first_not_of(punctuation), text.size()));
  return text.substr(0, text.find_last_not_of(punctuation) + 1);
}

// As programs and databases print one. "Nan" and "Na" are names.
bool is_null_literal(std::string_view text, std::string_view lower_text) {
  return is_one_of(trim_punctuation(text), {"NaN", "nan", "NAN", "NaT", "\\N"}) ||
         is_one_of(lower_text, {"<na>", "(na)", "[na]", "<nil>"}) ||
         is_one_of(trim_punctuation(lower_text),
                   {"null", "n/a", "n / a", "n\\a", "n.a", "n. a", "not available", "1.#ind", "1.#qnan", "1.#inf"});
}

bool is_unknown_word(std::string_view lower_text) {
  // clang-format off
  return is_one_of(trim_punctuation(lower_text), {
      "unknown", "unk", "not known", "don't know", "missing", "undefined", "blank", "unspecified", "not specified",
      "not applicable", "not given", "not provided", "not stated", "not_available", "no data", "no info",
      "no information", "tba", "tbc", "tbd", "n/k", "n/d", "n.d", "n/v", "n.v", "k.a", "k. a", "s/d", "n.v.t",
      "unbekannt", "keine angabe", "inconnu", "non renseigné", "non disponible", "desconocido", "no disponible",
      "desconhecido", "sconosciuto", "non disponibile", "onbekend", "н/д", "неизвестно", "нет данных", "不明", "未知"});
  // clang-format on
}

// LibreOffice's "Err:502", in several languages. "Room:502" has the same shape.
bool is_numbered_error(std::string_view lower_text) {
  const std::size_t colon = lower_text.find(':');
  if (colon == std::string_view::npos) return false;
  const std::string_view code = trim_punctuation(lower_text.substr(colon + 1));
  return code.size() == 3 && consists_of(code, u"0123456789") &&
         is_one_of(trim_punctuation(lower_text.substr(0, colon)),
                   {"err",   "error", "erro", "errore", "erreur", "fehler", "fout",   "fel",  "feil", "fejl",
                    "virhe", "hiba",  "hata", "chyba",  "błąd",   "ошибка", "エラー", "错误", "錯誤", "오류"});
}

// "#WORD" in upper case, which is not a color such as "#FFF".
bool is_hash_word(std::string_view text) {
  return text.starts_with('#') && text == to_upper_case(text) && !contains_digit(text) &&
         !consists_of(text, u"#ABCDEF");
}

// In any language: "#¡VALOR!", "#NAME?", "#Н/Д", "#GETTING_DATA", or "####" for a column that is too narrow.
bool is_spreadsheet_error(std::string_view text, std::string_view lower_text) {
  if (!text.starts_with('#')) return is_numbered_error(lower_text);
  if (text.size() > 1 && consists_of(text, u"#")) return true;
  const std::string_view word = lower_text.substr(1, lower_text.find_last_not_of("!?"));
  if (lower_text.starts_with("#n/a") || word.ends_with("/0")) return true;
  // These have the shape of a hashtag.
  if (is_one_of(word, {"na", "nv", "n/d", "yok", "hiányzik", "nedostupný", "err", "error", "getting_data"}))
    return true;
  // The English errors, converted to lower case or without their last character.
  if (is_one_of(word, {"null", "num", "ref", "name", "value", "spill", "calc", "deleted"})) return true;
  const bool has_error_punctuation =
      text.ends_with('!') || text.ends_with('?') || text.contains('/') || text.contains('_');
  return has_error_punctuation && is_hash_word(text);
}

// In a column of such codes, "NA" is Namibia or North America.
bool is_region_code(std::string_view text) {
  const bool is_two_letter_code = text.size() == 2 && consists_of(text, u"ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return (is_two_letter_code && !is_one_of(text, {"NA", "NO", "OK", "SI", "JA"})) ||
         is_one_of(text, {"APAC", "EMEA", "LATAM"});
}

// In a column with such ratings, "-" is a rating too.
bool is_plus_rating(std::string_view text) { return consists_of(text, u"+"); }

std::set<std::string> normalize_overrides(const std::vector<std::string>& texts) {
  std::set<std::string> normalized;
  for (const std::string& text : texts) normalized.insert(to_lower_case(normalize_compatibility(normalize_cell(text))));
  return normalized;
}

}  // namespace

MarkerClassification find_markers(const std::set<std::string_view>& texts, bool is_name_column,
                                  const MarkerOverrides& overrides) {
  const std::set<std::string> unknown_texts = normalize_overrides(overrides.unknown_texts);
  const std::set<std::string> kept_texts = normalize_overrides(overrides.kept_texts);
  const bool has_region_codes = std::ranges::any_of(texts, is_region_code);
  const bool has_plus_ratings = std::ranges::any_of(texts, is_plus_rating);

  MarkerClassification result;
  for (const std::string_view original : texts) {
    if (original.size() > max_marker_bytes && unknown_texts.empty()) continue;
    const std::string text = normalize_compatibility(original), lower_text = to_lower_case(text);
    if (kept_texts.contains(lower_text)) continue;
    const bool is_na = is_one_of(text, {"NA", "na"});
    const bool is_value_in_context = (is_na && has_region_codes) || (has_plus_ratings && consists_of(text, dashes));
    const bool is_marker = is_punctuation_marker(text) || is_null_literal(text, lower_text) ||
                           is_spreadsheet_error(text, lower_text) ||
                           (!is_name_column && (is_na || is_unknown_word(lower_text)));
    if (unknown_texts.contains(lower_text) || (is_marker && !is_value_in_context)) {
      result.markers.insert(original);
    } else if (is_marker || is_hash_word(text) ||
               is_one_of(lower_text, {"nil", "inf", "-inf", "-1", "-99", "-999", "-9999"})) {
      result.ambiguous_values.insert(original);
    }
  }
  return result;
}

}  // namespace dialgym::data
