// Reads phrasings from JSON, and validates their placeholders.
#include <algorithm>
#include <set>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <dialgym/error.hpp>
#include <dialgym/random.hpp>
#include <nlohmann/json.hpp>

#include "dialogue/choices.hpp"
#include "dialogue/text/phrasebook.hpp"

namespace dialgym::dialogue {
namespace {

using PhrasingsJson = nlohmann::json;

constexpr std::size_t max_phrase_bytes = 200;
constexpr std::size_t max_phrasings_objects = 1000;

// A phrase needs one of the placeholders `any_of`, if there are some, and may have those of `optional`.
struct PlaceholderRule {
  PlaceholderSet any_of = 0, all_of = 0, optional = 0;
};

struct FrameRule {
  std::string_view name;
  PlaceholderRule placeholders{};
};

constexpr PlaceholderSet value_set = make_placeholder_set(Placeholder::value, Placeholder::a_value);
constexpr PlaceholderSet noun_set = make_placeholder_set(Placeholder::noun);
constexpr PlaceholderSet nouns_set = make_placeholder_set(Placeholder::nouns);
constexpr PlaceholderSet something_set = make_placeholder_set(Placeholder::something);
constexpr PlaceholderSet it_set = make_placeholder_set(Placeholder::it);
constexpr PlaceholderSet verb_set = make_placeholder_set(Placeholder::do_, Placeholder::does);
constexpr PlaceholderSet question_set = make_placeholder_set(Placeholder::question);

// In the order of Frame.
constexpr std::array<FrameRule, frame_count> frame_rules{{
    {"hello"},
    {"thankyou"},
    {"ack"},
    {"bye"},
    {"inform"},
    {"request"},
    {"reqalts"},
    {"reqmore"},
    {"confirm"},
    {"affirm"},
    {"negate"},
    {"deny"},
    {"repeat"},
    {"null"},
    {"something"},
    {"it"},
    {"introduce", {something_set}},
    {"topic", {it_set}},
    {"null_topic", {it_set}},
    {"seek", {verb_set, something_set}},
    {"follow", {verb_set, it_set}},
    {"dontcare", {nouns_set}},
    {"care", {nouns_set}},
    {"anything"},
    {"mention", {nouns_set}},
    {"ask", {nouns_set}},
    {"ask_about", {verb_set, 0, it_set}},
    {"check", {verb_set | question_set, 0, it_set}},
    {"check_type", {something_set}},
    {"check_dontcare", {nouns_set}},
    {"check_mention", {nouns_set}},
    {"reject", {verb_set, 0, it_set | something_set}},
    {"reject_dontcare", {nouns_set}},
    {"reject_mention", {nouns_set}},
}};

constexpr std::array<std::string_view, 2> document_keys{"sentences", "slots"};
constexpr std::array<std::string_view, 5> slot_keys{"nouns", "predicates", "statements", "questions", "values"};

std::string list_placeholders(PlaceholderSet placeholders) {
  std::string text;
  for (std::size_t index = 0; index < placeholder_names.size(); ++index) {
    if ((placeholders >> index & 1) == 0) continue;
    text += format_text("{}{{{}}}", text.empty() ? "" : " or ", placeholder_names[index]);
  }
  return text;
}

void validate_placeholders(const Phrase& phrase, PlaceholderRule rule) {
  for (const PlaceholderSet required : {rule.any_of, rule.all_of}) {
    if (required != 0 && (phrase.placeholders & required) == 0)
      throw BadInput("it lacks {}", list_placeholders(required));
  }
  if (const PlaceholderSet extra = phrase.placeholders & ~(rule.any_of | rule.all_of | rule.optional); extra != 0) {
    throw BadInput("it cannot have {}", list_placeholders(extra));
  }
}

void validate_placeholders(const Predicate& predicate, PlaceholderRule rule) {
  validate_placeholders(predicate.complement, rule);
}

void validate_placeholders(const std::string& noun, PlaceholderRule rule) { validate_placeholders(Phrase(noun), rule); }

// One string stands for a list of one.
template <class T>
std::vector<T> read_phrases(const PhrasingsJson& list, std::string_view path, PlaceholderRule rule) {
  if (list.is_object() || list.empty()) throw BadInput("{} is {:.50}, expected a list of phrases", path, list.dump());
  std::vector<T> phrases;
  for (const PhrasingsJson& element : list) {
    // Text that was pasted from a document may have no-break spaces.
    std::string spaced = element.is_string() ? element.get<std::string>() : "";
    boost::replace_all(spaced, "\u00a0", " ");
    const std::string_view text = trim_whitespace(spaced);
    if (text.empty() || text.size() > max_phrase_bytes ||
        std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; })) {
      throw BadInput("{} has {:.80}, expected one line of text of 1 to {} bytes", path, element.dump(),
                     max_phrase_bytes);
    }
    try {
      validate_placeholders(phrases.emplace_back(text), rule);
    } catch (const BadInput& error) {
      throw BadInput("{} has the phrase '{}': {}", path, text, error.what());
    }
  }
  return phrases;
}

const PhrasingsJson::object_t& get_members(const PhrasingsJson& object, std::string_view path) {
  if (!object.is_object()) throw BadInput("{} is {:.50}, expected a JSON object", path, object.dump());
  return object.get_ref<const PhrasingsJson::object_t&>();
}

[[noreturn]] void throw_unknown_key(std::string_view path, std::string_view key, const auto& keys) {
  throw BadInput("{} has the unknown key '{}'{}", path, truncate_text(key), describe_choices(key, keys));
}

void read_slot_phrases(const PhrasingsJson& object, const std::string& path, SlotPhrases& phrases) {
  // Built-in statements would otherwise outlive the predicates that they go with.
  if (object.contains("predicates") || object.contains("values")) phrases = {.nouns = std::move(phrases.nouns)};
  for (const auto& [key, list] : get_members(object, path)) {
    const std::string list_path = format_text("{}.{}", path, key);
    if (key == "nouns") {
      phrases.nouns = read_phrases<std::string>(list, list_path, {});
    } else if (key == "predicates") {
      phrases.predicates = read_phrases<Predicate>(list, list_path, {value_set, 0, noun_set});
    } else if (key == "statements") {
      phrases.statements = read_phrases<Phrase>(list, list_path, {value_set, 0, noun_set});
    } else if (key == "questions") {
      phrases.questions = read_phrases<Phrase>(list, list_path, {0, 0, noun_set | it_set});
    } else if (key == "values") {
      for (const auto& [value, predicates] : get_members(list, list_path)) {
        phrases.values[to_lower_case(trim_whitespace(value))] =
            read_phrases<Predicate>(predicates, list_path + '.' + truncate_text(value), {0, 0, value_set | noun_set});
      }
    } else {
      throw_unknown_key(path, key, slot_keys);
    }
  }
}

PhrasingsJson parse_phrasings(std::string_view json) {
  constexpr int max_depth = 8;
  std::size_t object_count = 0;
  std::vector<std::set<std::string>> open_keys;
  const auto validate_event = [&](int depth, PhrasingsJson::parse_event_t event, const PhrasingsJson& parsed) {
    if (event == PhrasingsJson::parse_event_t::object_start) {
      ++object_count;
      open_keys.emplace_back();
    } else if (event == PhrasingsJson::parse_event_t::object_end) {
      open_keys.pop_back();
    } else if (event == PhrasingsJson::parse_event_t::key &&
               !open_keys.back().insert(parsed.get<std::string>()).second) {
      throw BadInput("an object has the key {:.80} twice", parsed.dump());
    }
    if (depth > max_depth || object_count > max_phrasings_objects) {
      throw BadInput("it has over {} objects or {} levels", max_phrasings_objects, max_depth);
    }
    return true;
  };
  try {
    return PhrasingsJson::parse(json, validate_event);
  } catch (const PhrasingsJson::exception& error) {
    const std::string_view cause = error.what();
    throw BadInput("it is truncated, or is not JSON in UTF-8:{:.300}", cause.substr(cause.find(']') + 1));
  }
}

}  // namespace

std::vector<std::string> Phrasebook::load(std::string_view json, std::string_view source) try {
  const PhrasingsJson document = parse_phrasings(json);
  std::vector<std::string> slots;
  for (const auto& [section, members] : get_members(document, "the document")) {
    if (!std::ranges::contains(document_keys, section)) throw_unknown_key("the document", section, document_keys);
    for (const auto& [key, entry] : get_members(members, section)) {
      const std::string path = section + '.' + truncate_text(key);
      if (section == "slots") {
        read_slot_phrases(entry, path, slots_[slots.emplace_back(key)]);
        continue;
      }
      const auto* rule = std::ranges::find(frame_rules, key, &FrameRule::name);
      if (rule == frame_rules.end())
        throw_unknown_key(section, key, frame_rules | std::views::transform(&FrameRule::name));
      std::vector<Phrase>& sentences = sentences_[static_cast<std::size_t>(rule - frame_rules.begin())];
      sentences = read_phrases<Phrase>(entry, path, rule->placeholders);
      if (sentences.size() == 1 && key != "something" && key != "it") {
        throw BadInput("{} has 1 phrase; expected at least 2, since the last is held out for test dialogues", path);
      }
    }
  }
  // Independent of the file's layout and key order.
  for (const char byte : document.dump()) hash_ = Random(hash_ + static_cast<unsigned char>(byte))();
  return slots;
} catch (const BadInput& error) {
  throw BadInput("{}: {}", source, error.what());
}

}  // namespace dialgym::dialogue
