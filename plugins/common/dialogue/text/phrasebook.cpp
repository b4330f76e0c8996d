#include "dialogue/text/phrasebook.hpp"

#include <algorithm>

#include <dialgym/error.hpp>

#include "dialogue/choices.hpp"

namespace dialgym::dialogue {
namespace {

constexpr std::string_view common_phrasings =
#include "common_phrasings.json.inc"
    ;

constexpr std::string_view negation = "not ";

std::string_view remove_negation(std::string_view text) {
  return text.substr(text.starts_with(negation) ? negation.size() : 0);
}

std::string_view get_verb(std::string_view predicate) {
  const std::string_view text = remove_negation(predicate);
  return text.substr(0, text.find(' '));
}

std::string make_third_person(std::string_view verb) {
  if (verb == "be") return "is";
  if (verb == "have") return "has";
  std::string stem(verb);
  if (verb.size() > 1 && verb.ends_with('y') && !std::string_view("aeiou").contains(verb[verb.size() - 2])) {
    return stem.replace(stem.size() - 1, 1, "ies");
  }
  const auto has_ending = [&](std::string_view ending) { return verb.ends_with(ending); };
  return stem + (std::ranges::any_of(std::array{"s", "sh", "ch", "x", "z", "o"}, has_ending) ? "es" : "s");
}

}  // namespace

Phrase::Phrase(std::string_view text) {
  while (text.contains('{')) {
    const std::size_t start = text.find('{');
    const std::size_t end = text.find('}', start);
    if (end == std::string_view::npos) throw BadInput("a '{{' is not closed");
    const std::string_view name = text.substr(start + 1, end - start - 1);
    const auto* found = std::ranges::find(placeholder_names, name);
    if (found == placeholder_names.end()) {
      throw BadInput("unknown placeholder '{}'{}", truncate_text(name), describe_choices(name, placeholder_names));
    }
    segments.emplace_back(std::string(text.substr(0, start)), Placeholder(found - placeholder_names.begin()));
    placeholders |= make_placeholder_set(segments.back().placeholder);
    text.remove_prefix(end + 1);
  }
  if (!text.empty()) segments.emplace_back(std::string(text), Placeholder::none);
}

Predicate::Predicate(std::string_view text)
    : is_negative(text.starts_with(negation)),
      verb(get_verb(text)),
      third_person(make_third_person(verb)),
      complement(remove_negation(text).substr(verb.size())) {
  const auto is_letter = [](char character) { return character >= 'a' && character <= 'z'; };
  if (verb.empty() || !std::ranges::all_of(verb, is_letter) || (verb.ends_with('s') && !verb.ends_with("ss"))) {
    throw BadInput("it starts with '{}'; expected a verb's base form in lower case, such as be, have or serve", verb);
  }
}

std::string_view Predicate::get_participle() const {
  const std::string_view words = complement.segments.empty() ? "" : std::string_view(complement.segments[0].literal);
  const std::string_view word = words.substr(0, words.find(' ', 1));
  return word.ends_with("ed") && word.size() < words.size() ? word : "";
}

Phrasebook::Phrasebook(std::string_view built_in_phrasings) {
  load(common_phrasings, "the common phrasings");
  load(built_in_phrasings, "the built-in phrasings");
}

void Phrasebook::add_binary_slot(const std::string& slot, const std::string& yes, const std::string& no) {
  SlotPhrases& phrases = slots_[slot];
  if (!phrases.predicates.empty() || !phrases.values.empty()) return;
  const std::string words = convert_to_words(slot);
  const bool is_adjective = words.starts_with("is ");
  if (phrases.nouns.empty() && (is_adjective || words.starts_with("has "))) {
    phrases.nouns = {words.substr(words.find(' ') + 1)};
  }
  for (const std::string_view verb : is_adjective ? std::vector{"be"} : std::vector{"have", "come with", "offer"}) {
    phrases.values[yes].emplace_back(format_text("{} {{noun}}", verb));
    phrases.values[no].emplace_back(format_text("{}{} {{noun}}", negation, verb));
  }
}

const SlotPhrases& Phrasebook::get_slot(std::string_view slot) const {
  static const SlotPhrases no_phrases;
  auto found = slots_.find(slot);
  if (found == slots_.end() && slot.contains('-')) found = slots_.find(slot.substr(slot.find('-')));
  return found == slots_.end() ? no_phrases : found->second;
}

// Raise the number when the rendering, a tool or a system prompt changes.
std::string Phrasebook::get_version() const { return format_text("1-{:016x}", hash_); }

std::string convert_to_words(std::string_view name) {
  std::string words(name);
  std::ranges::replace_if(words, [](char character) { return character == '_' || character == '-'; }, ' ');
  return words;
}

}  // namespace dialgym::dialogue
