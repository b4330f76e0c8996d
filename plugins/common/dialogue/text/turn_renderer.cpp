#include "dialogue/text/turn_renderer.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>
#include <string_view>

#include <boost/container/small_vector.hpp>
#include <dialgym/random.hpp>

#include "dialogue/act.hpp"

namespace dialgym::dialogue {
namespace {

constexpr std::size_t max_sentence_predicates = 3;
// Of a slot's own statement or question in place of a common sentence, if the item is alone or one of several.
constexpr double lone_own_sentence_probability = 0.6;
constexpr double shared_own_sentence_probability = 0.25;

static_assert(std::to_underlying(Frame::something) == user_type_count, "Frame starts with the user's act types");

enum class ItemKind : std::uint8_t { value, dontcare, mention, care, anything };
enum class Mood : std::uint8_t { state, ask, check, reject };

// By Mood, then by ItemKind.
constexpr std::array<std::array<Frame, 5>, 4> item_frames{{
    {Frame::follow, Frame::dontcare, Frame::mention, Frame::care, Frame::anything},
    {Frame::ask_about, Frame::dontcare, Frame::ask, Frame::care, Frame::anything},
    {Frame::check, Frame::check_dontcare, Frame::check_mention, Frame::care, Frame::anything},
    {Frame::reject, Frame::reject_dontcare, Frame::reject_mention, Frame::care, Frame::anything},
}};

struct SpokenItem {
  ItemKind kind;
  std::string_view slot, value;
  bool is_negated;
  const SlotPhrases* phrases;
};

using SpokenItems = std::span<const SpokenItem>;

std::string_view to_view(const char* text) { return text == nullptr ? "" : text; }

ItemKind classify_item(const dg_act_item& item) {
  if (item.slot == nullptr) return ItemKind::anything;
  if (item.value == nullptr) return ItemKind::mention;
  if (to_view(item.value) != "dontcare") return ItemKind::value;
  return item.negated ? ItemKind::care : ItemKind::dontcare;
}

ActType parse_user_type(std::string_view name) {
  const auto index = static_cast<std::size_t>(std::ranges::find(type_names, name) - type_names.begin());
  if (index >= user_type_count) throw std::invalid_argument("no phrasing has the act type " + std::string(name));
  return static_cast<ActType>(index);
}

// An imported domain's type is its table's name, which is often a plural.
std::string make_singular(std::string noun) {
  if (noun.ends_with("ies") && !noun.ends_with("ovies") && !noun.ends_with("eries") && !noun.ends_with("ecies")) {
    noun.replace(noun.size() - 3, 3, "y");
  } else if (noun.ends_with("ches") || noun.ends_with("shes") || noun.ends_with("sses") || noun.ends_with("xes")) {
    noun.resize(noun.size() - 2);
  } else if (noun.size() > 3 && noun.ends_with('s') && !std::string_view("sui").contains(noun[noun.size() - 2])) {
    noun.pop_back();
  }
  return noun;
}

// Appends the sentences of one act to a text.
class ActWriter {
 public:
  ActWriter(const Phrasebook& phrasebook, Subject subject, std::uint64_t seed, bool is_held_out, std::string& text)
      : phrasebook_(phrasebook),
        has_topics_(subject == Subject::topics),
        is_held_out_(is_held_out),
        random_(seed),
        text_(text),
        start_(text.size()) {}

  void write_act(std::span<const dg_act_item> items, bool is_opening) {
    while (!items.empty()) {
      const auto is_other_part = [&](const dg_act_item& item) {
        return to_view(item.type) != items.front().type || get_topic(item) != get_topic(items.front());
      };
      const auto count = static_cast<std::size_t>(std::ranges::find_if(items, is_other_part) - items.begin());
      write_part(items.first(count), is_opening);
      items = items.subspan(count);
    }
  }

 private:
  std::string_view get_topic(const dg_act_item& item) const {
    const std::string_view slot = has_topics_ ? to_view(item.slot) : "";
    return slot.substr(0, slot.find('-'));
  }

  // The items have one type and one topic.
  void write_part(std::span<const dg_act_item> items, bool is_opening) {
    const ActType type = parse_user_type(items.front().type);
    boost::container::small_vector<SpokenItem, 8> spoken;
    entity_slot_ = entity_ = get_topic(items.front());
    is_introduction_ = false;
    for (const dg_act_item& item : items) {
      const std::string_view slot = to_view(item.slot);
      if (slot.empty() && item.value == nullptr) continue;
      if (has_topics_ ? slot == entity_ : slot == "type") {
        is_introduction_ = true;
        entity_slot_ = slot;
        if (item.value != nullptr) entity_ = item.value;
      } else {
        spoken.push_back({classify_item(item), slot, to_view(item.value), item.negated, &phrasebook_.get_slot(slot)});
      }
    }
    is_opening_ = is_opening && !has_topics_;
    Mood mood = type == ActType::request   ? Mood::ask
                : type == ActType::confirm ? Mood::check
                : type == ActType::deny    ? Mood::reject
                                           : Mood::state;
    SpokenItems remaining(spoken.data(), spoken.size());
    write_opening(type, mood, remaining);
    while (!remaining.empty()) {
      remaining = remaining.subspan(write_items(mood, remaining));
      if (mood == Mood::reject) mood = Mood::state;  // A deny denies its first item alone.
    }
  }

  // Writes the type's own sentence unless the items' sentences imply it, and introduces the entity unless they will.
  void write_opening(ActType type, Mood mood, SpokenItems items) {
    const bool has_items = !items.empty();
    if (type == ActType::null && is_introduction_) return write_sentence(Frame::null_topic);
    const bool is_type_check = type == ActType::confirm && is_introduction_ && !has_topics_;
    if (is_type_check) return write_sentence(Frame::check_type);
    const bool is_implied = type == ActType::inform
                                ? has_items || is_introduction_
                                : (mood == Mood::ask || mood == Mood::check) && has_items && !is_introduction_ &&
                                      get_frame(mood, items.front()) != get_frame(Mood::state, items.front());
    if (!is_implied) write_sentence(static_cast<Frame>(type));
    if (!is_introduction_ || (mood == Mood::state && has_items && items.front().kind == ItemKind::value)) return;
    write_sentence(type == ActType::inform || !has_topics_ ? Frame::introduce : Frame::topic);
  }

  static Frame get_frame(Mood mood, const SpokenItem& item) {
    return item_frames[std::to_underlying(mood)][std::to_underlying(item.kind)];
  }

  // Writes one sentence, and returns the number of items that it has.
  std::size_t write_items(Mood mood, SpokenItems items) {
    const SpokenItem& first = items.front();
    const auto is_other_kind = [&](const SpokenItem& item) { return item.kind != first.kind; };
    auto count = static_cast<std::size_t>(std::ranges::find_if(items, is_other_kind) - items.begin());
    Frame frame = get_frame(mood, first);
    if (mood == Mood::reject || frame == Frame::check || frame == Frame::anything) count = 1;
    items_ = items.first(1);
    if (try_write_own_sentence(frame, count)) return 1;

    if (first.kind == ItemKind::value) {
      // A negation ends its sentence, so that its scope is clear.
      count = std::min(count, max_sentence_predicates);
      for (std::size_t index = 0; index < count; ++index) {
        predicates_[index] = &choose_predicate(items[index]);
        if (predicates_[index]->is_negative != items[index].is_negated) count = index + 1;
      }
    }
    const bool may_seek = !has_topics_ && is_first_statement_;
    if (frame == Frame::follow && (is_introduction_ || (may_seek && (is_opening_ || random_.chance(0.5))))) {
      frame = Frame::seek;
    }
    items_ = items.first(count);
    write_sentence(frame);
    return count;
  }

  bool try_write_own_sentence(Frame frame, std::size_t item_count) {
    const SpokenItem& item = items_.front();
    const bool is_statement = frame == Frame::follow && !item.is_negated && !item.phrases->values.contains(item.value);
    if (is_introduction_ || (!is_statement && frame != Frame::ask)) return false;
    const auto sentences = get_split(is_statement ? item.phrases->statements : item.phrases->questions, is_held_out_);
    const double probability = item_count == 1 ? lone_own_sentence_probability : shared_own_sentence_probability;
    if (sentences.empty() || !random_.chance(probability)) return false;
    write_sentence(sentences[random_.below(sentences.size())]);
    is_first_statement_ = false;
    return true;
  }

  // A list of one has no held-out part, and serves every split.
  template <class T>
  const T& choose_phrasing(const std::vector<T>& phrasings) {
    const std::span<const T> split = get_split(phrasings, is_held_out_);
    return split.empty() ? phrasings.front() : split[random_.below(split.size())];
  }

  const Predicate& choose_predicate(const SpokenItem& item) {
    // The negation of one value's own phrase could be another value's.
    const auto own = item.is_negated ? item.phrases->values.end() : item.phrases->values.find(item.value);
    if (own != item.phrases->values.end()) return choose_phrasing(own->second);
    const std::vector<Predicate>& predicates = item.phrases->predicates;
    return choose_phrasing(predicates.empty() ? phrasebook_.get_default_predicates() : predicates);
  }

  void write_sentence(Frame frame) {
    const bool is_dontcare =
        frame == Frame::dontcare || frame == Frame::check_dontcare || frame == Frame::reject_dontcare;
    conjunction_ = is_dontcare ? " or " : " and ";
    write_sentence(choose_phrasing(phrasebook_.get_sentences(frame)));
    if (frame < Frame::introduce) return;
    is_introduction_ = false;
    is_first_statement_ = is_first_statement_ && (frame == Frame::anything || frame == Frame::dontcare);
  }

  void write_sentence(const Phrase& sentence) {
    if (text_.size() > start_) text_ += ' ';
    const std::size_t start = text_.size();
    write_phrase(sentence, items_.empty() ? nullptr : &items_.front());
    // A value keeps its letter case, so that an agent can copy it.
    const Placeholder first = sentence.segments.front().placeholder;
    const bool starts_with_words = sentence.segments.front().literal.empty() && first != Placeholder::value;
    if (starts_with_words && text_[start] >= 'a' && text_[start] <= 'z') text_[start] -= 'a' - 'A';
  }

  void write_phrase(const Phrase& phrase, const SpokenItem* item) {
    for (bool follows_value = false; const auto& [literal, placeholder] : phrase.segments) {
      // "{value} food" must not give "comfort food food".
      const std::string_view next_word = std::string_view(literal).substr(0, literal.find_first_of(" ,.?", 1));
      const bool is_repeated = follows_value && next_word.starts_with(' ') && item->value.ends_with(next_word);
      text_.append(literal, is_repeated ? next_word.size() : 0);
      follows_value = placeholder == Placeholder::value || placeholder == Placeholder::a_value;
      write_placeholder(placeholder, item);
    }
  }

  // The loader allows a placeholder only where it has an `item`.
  void write_placeholder(Placeholder placeholder, const SpokenItem* item) {
    switch (placeholder) {
      case Placeholder::value:
        text_ += item->value;
        return;
      case Placeholder::a_value:
        return write_with_article(item->value);
      case Placeholder::noun:
        return write_noun(*item);
      case Placeholder::nouns:
        return write_nouns();
      case Placeholder::something:
        return entity_.empty() ? write_pronoun(Frame::something) : write_with_article(get_entity_noun());
      case Placeholder::it:
        return write_subject();
      case Placeholder::do_:
      case Placeholder::does:
      case Placeholder::question:
        for (std::size_t index = 0; index < items_.size(); ++index) {
          write_separator(index);
          write_predicate(index, placeholder);
        }
        return;
      case Placeholder::none:
        return;
    }
  }

  void write_separator(std::size_t index) {
    if (index > 0) text_ += index + 1 == items_.size() ? conjunction_ : ", ";
  }

  void write_with_article(std::string_view noun) {
    const bool starts_with_vowel = !noun.empty() && std::string_view("aeiou8").contains(noun.front());
    const bool sounds_like_you = noun.starts_with("eu") || noun.starts_with("uni") || noun.starts_with("us");
    text_.append(starts_with_vowel && !sounds_like_you ? "an " : "a ").append(noun);
  }

  void write_pronoun(Frame frame) { write_phrase(choose_phrasing(phrasebook_.get_sentences(frame)), nullptr); }

  // The entity is named once; after that it has a pronoun.
  std::string get_entity_noun() {
    const std::string_view entity = std::exchange(entity_, {});
    const std::vector<std::string>& nouns = phrasebook_.get_slot(entity_slot_).nouns;
    return nouns.empty() ? make_singular(convert_to_words(entity)) : nouns[random_.below(nouns.size())];
  }

  void write_subject() {
    if (entity_.empty()) return write_pronoun(Frame::it);
    text_.append("the ").append(get_entity_noun());
  }

  void write_noun(const SpokenItem& item) {
    const std::vector<std::string>& nouns = item.phrases->nouns;
    const std::string_view name = has_topics_ ? item.slot.substr(item.slot.find('-') + 1) : item.slot;
    text_ += nouns.empty() ? convert_to_words(name) : nouns[random_.below(nouns.size())];
  }

  void write_nouns() {
    text_ += "the ";
    if (!entity_.empty()) text_.append(get_entity_noun()).append("'s ");
    for (std::size_t index = 0; index < items_.size(); ++index) {
      write_separator(index);
      write_noun(items_[index]);
    }
  }

  // "be booked for 2 people" and "be booked on monday" give "be booked for 2 people and on monday".
  void write_without_shared_verb(std::size_t index) {
    const std::size_t start = text_.size();
    write_phrase(predicates_[index]->complement, &items_[index]);
    const std::string_view participle = predicates_[index]->get_participle();
    text_.erase(start, 1 + (participle == predicates_[index - 1]->get_participle() ? participle.size() : 0));
  }

  void write_predicate(std::size_t index, Placeholder form) {
    const Predicate& predicate = *predicates_[index];
    const SpokenItem& item = items_[index];
    const bool is_negative = predicate.is_negative != item.is_negated;
    const auto has_same_verb = [&](const Predicate* other) { return other->verb == predicate.verb; };
    const bool shares_verb =
        index > 0 && !is_negative && std::ranges::all_of(std::span(predicates_).first(items_.size()), has_same_verb);
    if (shares_verb && !predicate.complement.segments.empty()) return write_without_shared_verb(index);
    const bool is_copula = predicate.verb == "be";
    if (form == Placeholder::do_) {
      text_.append(is_negative ? "not " : "").append(predicate.verb);
    } else if (form == Placeholder::does && !is_negative) {
      text_ += predicate.third_person;
    } else {
      text_ += is_copula ? "is" : "does";
      if (form == Placeholder::question) {
        text_ += ' ';
        write_subject();
      }
      if (is_negative) text_ += " not";
      if (!is_copula) text_.append(" ").append(predicate.verb);
    }
    write_phrase(predicate.complement, &item);
  }

  const Phrasebook& phrasebook_;
  bool has_topics_, is_held_out_;
  Random random_;
  std::string& text_;
  std::size_t start_;

  // Of the current part.
  std::string_view entity_slot_;
  std::string_view entity_;       // Empty if it has none, or once it is named.
  bool is_introduction_ = false;  // The item that introduces the entity is still to be said.
  bool is_opening_ = false;       // There is nothing yet that a pronoun could refer to.
  bool is_first_statement_ = true;

  // Of the current sentence.
  SpokenItems items_;
  std::array<const Predicate*, max_sentence_predicates> predicates_{};
  std::string_view conjunction_;
};

void append_score(std::string& text, double score) {
  const long percent = std::lround(100 * std::clamp(score, 0.0, 1.0));
  const auto get_digit = [&](long unit) { return static_cast<char>('0' + (percent / unit % 10)); };
  text += {'[', get_digit(100), '.', get_digit(10), get_digit(1), ']', ' '};
}

}  // namespace

std::string TurnRenderer::render_turn(const dg_turn_acts& turn, std::uint64_t seed, bool is_held_out) const {
  const std::span nbest(turn.nbest, turn.hypothesis_count);
  const bool is_opening = to_view(turn.system_act.items->type) == get_type_name(ActType::hello);
  std::string text;
  text.reserve(128 * nbest.size());
  for (const dg_act& act : nbest) {
    if (!text.empty()) text += '\n';
    if (nbest.size() > 1 || act.score != 1) append_score(text, act.score);
    // With one seed, similar hypotheses have similar words, as a recogniser's do.
    ActWriter(phrasebook_, subject_, seed, is_held_out, text).write_act({act.items, act.item_count}, is_opening);
  }
  return text;
}

}  // namespace dialgym::dialogue
