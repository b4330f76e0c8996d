// The templates that turn user acts into English. docs/text.md defines their JSON format.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dialgym::dialogue {

enum class Placeholder : std::uint8_t {
  value,      // thai
  a_value,    // a museum
  noun,       // price range
  nouns,      // the area and the phone number
  something,  // a restaurant; something
  it,         // the hotel; it
  do_,        // serve thai food
  does,       // serves thai food
  question,   // does it serve thai food
  none,
};

inline constexpr std::array<std::string_view, 9> placeholder_names{"value", "a value", "noun", "nouns",   "something",
                                                                   "it",    "do",      "does", "question"};

// One bit for each Placeholder.
using PlaceholderSet = std::uint32_t;

constexpr PlaceholderSet make_placeholder_set(std::same_as<Placeholder> auto... placeholders) {
  return (0U | ... | (1U << static_cast<unsigned>(placeholders)));
}

struct Phrase {
  struct Segment {
    std::string literal;
    Placeholder placeholder;  // Follows the literal.
  };

  // Throws BadInput for an unknown or unclosed placeholder.
  explicit Phrase(std::string_view text);

  std::vector<Segment> segments;
  PlaceholderSet placeholders = 0;
};

// A verb phrase, such as "serve {value} food" or "not allow children".
struct Predicate {
  explicit Predicate(std::string_view text);

  // The word after the verb if it ends in "ed", with its leading space. Otherwise empty.
  std::string_view get_participle() const;

  bool is_negative;
  std::string verb, third_person;
  Phrase complement;  // Starts with a space, unless it is empty.
};

// The last third of a list of phrasings, rounded to the nearest, is held out for test dialogues. It may be empty.
template <class T>
std::span<const T> get_split(const std::vector<T>& phrasings, bool is_held_out) {
  const std::size_t held_out_count = (phrasings.size() + 1) / 3;
  return is_held_out ? std::span(phrasings).last(held_out_count)
                     : std::span(phrasings).first(phrasings.size() - held_out_count);
}

struct SlotPhrases {
  std::vector<std::string> nouns{};
  std::vector<Predicate> predicates{};
  std::vector<Phrase> statements{}, questions{};
  std::map<std::string, std::vector<Predicate>, std::less<>> values{};  // In place of the other phrases of a value.
};

// The first ones are the act types, in the order of ActType: the sentence that opens such an act.
enum class Frame : std::uint8_t {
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
  something,
  it,
  introduce,
  topic,
  null_topic,
  seek,
  follow,
  dontcare,
  care,
  anything,
  mention,
  ask,
  ask_about,
  check,
  check_type,
  check_dontcare,
  check_mention,
  reject,
  reject_dontcare,
  reject_mention,
};

inline constexpr std::size_t frame_count = 34;

class Phrasebook {
 public:
  // Has the sentences that all domains share, and a domain's own phrasings as JSON.
  explicit Phrasebook(std::string_view built_in_phrasings);

  // phrasings_file.cpp. A list of `json` replaces the present one. Returns the slots that it names. Throws BadInput,
  // which starts with `source`.
  std::vector<std::string> load(std::string_view json, std::string_view source);
  // Phrases the two values as "has parking" and "does not have parking", unless the slot has predicates already.
  void add_binary_slot(const std::string& slot, const std::string& yes, const std::string& no);

  const std::vector<Phrase>& get_sentences(Frame frame) const { return sentences_[static_cast<std::size_t>(frame)]; }
  // Of `slot`, or else of its name from a hyphen on, such as "-area". Without either, the result is empty.
  const SlotPhrases& get_slot(std::string_view slot) const;
  // For a slot that has none of its own.
  const std::vector<Predicate>& get_default_predicates() const { return get_slot("*").predicates; }
  // Of every text that was loaded.
  std::string get_version() const;

 private:
  // Most comparisons then read no character.
  struct ShorterFirst {
    using is_transparent = void;
    bool operator()(std::string_view left, std::string_view right) const {
      return left.size() != right.size() ? left.size() < right.size() : left < right;
    }
  };

  std::array<std::vector<Phrase>, frame_count> sentences_;
  std::map<std::string, SlotPhrases, ShorterFirst> slots_;
  std::uint64_t hash_ = 0;
};

// "price_range" is "price range".
std::string convert_to_words(std::string_view name);

}  // namespace dialgym::dialogue
