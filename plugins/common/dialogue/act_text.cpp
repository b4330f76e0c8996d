#include "dialogue/act_text.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <dialgym/error.hpp>

#include "dialogue/choices.hpp"

namespace dialgym::dialogue {
namespace {

void append_quoted(std::string& text, std::string_view value) {
  text += '"';
  for (const char character : value) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  text += '"';
}

void append_item(std::string& text, Item item, const Vocabulary& vocabulary) {
  if (item.slot != no_slot) text += get_slot_text(item, vocabulary);
  if (!item.has_value()) return;
  text += item.negated ? "!=" : "=";
  if (item.value == none) {
    text += "none";
  } else {
    append_quoted(text, get_value_text(item, vocabulary));
  }
}

std::string describe_unknown_slot(std::string_view name, const Vocabulary& vocabulary) {
  return "unknown slot '" + truncate_text(name) + "'" +
         describe_choices(name, vocabulary.slots | std::views::transform(&SlotVocabulary::name));
}

// A column named `type` becomes this slot, because type=VALUE in an act states the domain's type.
std::optional<SlotId> find_renamed_type_slot(const Vocabulary& vocabulary) { return vocabulary.find("entity_type"); }

// Allocates only for an error message or a value with an escape sequence.
class ActParser {
 public:
  ActParser(std::string_view text, const Vocabulary& vocabulary, TypeNames types)
      : text_(trim_whitespace(text)), remaining_(text_), vocabulary_(vocabulary), types_(types) {
    if (text.size() > max_act_bytes) throw BadInput("an act has {} bytes; the limit is {}", text.size(), max_act_bytes);
  }

  Act read_act() {
    Act act;
    act.type = read_type();
    read_items([&] { act.items.push_back(read_item()); });
    return act;
  }

  ActText read_act_text() {
    ActText act{read_type(), {}};
    read_items([&] { act.items.push_back(read_item_text()); });
    return act;
  }

 private:
  void read_items(const auto& read_next_item) {
    if (remaining_.empty()) return;
    remaining_.remove_prefix(1);
    if (!remaining_.ends_with(')')) fail("it does not end with ')'");
    remaining_ = trim_whitespace(remaining_.substr(0, remaining_.size() - 1));
    for (std::size_t item_count = 0; !remaining_.empty(); ++item_count) {
      if (item_count == max_act_items) fail("it has more than " + std::to_string(max_act_items) + " items");
      read_next_item();
      if (!remaining_.empty() && !skip_token(",")) fail("expected a comma before '" + truncate_text(remaining_) + "'");
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw BadInput("cannot parse the act '{}': {}", truncate_text(text_), cause);
  }

  bool skip_token(std::string_view token) {
    if (!remaining_.starts_with(token)) return false;
    remaining_ = trim_whitespace(remaining_.substr(token.size()));
    return true;
  }

  std::string_view read_until(std::same_as<char> auto... delimiters) {
    const auto* end = std::ranges::find_if(remaining_, [=](char next) { return ((next == delimiters) || ...); });
    const std::string_view word(remaining_.begin(), end);
    remaining_.remove_prefix(word.size());
    return trim_whitespace(word);
  }

  ActType read_type() {
    const std::string_view word = read_until('(');
    const auto found = std::ranges::find_if(
        types_, [&](std::string_view type) { return type.size() == word.size() && equal_ignoring_case(type, word); });
    if (found == types_.end()) {
      fail("expected TYPE(SLOT=VALUE), where TYPE is one of " + join_choices(types_) + suggest_choice(word, types_));
    }
    return static_cast<ActType>(found - types_.begin());
  }

  Item read_item() {
    Item item(read_slot());
    item.negated = skip_token("!=");
    const bool has_value = item.negated || skip_token("=");
    const std::string_view value_text = has_value ? read_value_text() : "";
    if (item.slot == type_slot) item.slot = resolve_type_slot(has_value, value_text);
    if (has_value) item.value = parse_value(item.slot, value_text);
    if (item.slot == no_slot && item.value != dontcare) fail("only the value dontcare may have no slot");
    return item;
  }

  // `type` means the renamed column, if there is one, unless its value is the domain's type.
  SlotId resolve_type_slot(bool has_value, std::string_view value_text) const {
    if (has_value && equal_ignoring_case(trim_whitespace(value_text), vocabulary_.type)) return type_slot;
    const std::optional<SlotId> renamed = find_renamed_type_slot(vocabulary_);
    if (renamed && has_value && !vocabulary_.slots[*renamed].is_informable()) {
      fail("type is the slot " + vocabulary_.slots[*renamed].name() + ", which users can request but not search by");
    }
    return renamed.value_or(type_slot);
  }

  std::string_view read_item_text() {
    const std::string_view start = remaining_;
    read_until('!', '=', ',');
    if (skip_token("!=") || skip_token("=")) read_value_text();
    return trim_whitespace(start.substr(0, start.size() - remaining_.size()));
  }

  SlotId read_slot() {
    const std::string_view name = read_until('!', '=', ',');
    if (name.empty()) return no_slot;
    if (equal_ignoring_case(name, "type")) return type_slot;
    if (const auto found = vocabulary_.find_typed(name)) return *found;
    fail(describe_unknown_slot(name, vocabulary_));
  }

  // Valid until the next call.
  std::string_view read_value_text() {
    using Quotes = std::pair<std::string_view, std::string_view>;
    static constexpr std::array<Quotes, 4> kinds{{{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}};
    const auto* quotes = std::ranges::find_if(kinds, [&](Quotes kind) { return remaining_.starts_with(kind.first); });
    if (quotes == kinds.end()) return read_until(',');
    const auto [opening, closing] = *quotes;
    bool has_escape = false;
    for (std::size_t index = opening.size(); index < remaining_.size(); ++index) {
      if (remaining_[index] == closing.front() && remaining_.substr(index).starts_with(closing)) {
        const std::string_view text = remaining_.substr(opening.size(), index - opening.size());
        remaining_ = trim_whitespace(remaining_.substr(index + closing.size()));
        return has_escape ? unescape_text(text) : text;
      }
      if (remaining_[index] == '\\') {
        has_escape = true;
        ++index;
      }
    }
    fail("a quote is not closed");
  }

  std::string_view unescape_text(std::string_view text) {
    unescaped_.clear();
    for (std::size_t index = 0; index < text.size(); ++index) {
      if (text[index] == '\\') ++index;
      unescaped_ += text[index];
    }
    return unescaped_;
  }

  Value parse_value(SlotId slot, std::string_view text) const {
    const std::string_view trimmed = trim_whitespace(text);
    if (slot == type_slot) return 1;
    if (slot == no_slot) return equal_ignoring_case(trimmed, "dontcare") ? dontcare : unknown_value;
    if (slot == vocabulary_.name_slot && equal_ignoring_case(trimmed, "none")) return none;
    const SlotVocabulary& values = vocabulary_.slots[slot];
    if (const auto found = values.find_typed(values.is_informable() ? trimmed : text)) return *found;
    if (!values.is_informable()) return unknown_value;
    const auto get_text = [&](std::size_t value) -> std::string_view { return values.text(static_cast<Value>(value)); };
    fail("unknown value '" + truncate_text(trimmed) + "' of " + values.name() +
         describe_choices(trimmed, std::views::iota(0UZ, values.listed_count() + 1) | std::views::transform(get_text)));
  }

  std::string_view text_;
  std::string_view remaining_;
  const Vocabulary& vocabulary_;
  TypeNames types_;
  std::string unescaped_;
};

}  // namespace

// Truncates at a UTF-8 character boundary.
std::string truncate_text(std::string_view text) {
  std::size_t length = 80;
  if (text.size() <= length) return std::string(text);
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;
  return std::string(text.substr(0, length)) + "...";
}

const char* get_slot_text(Item item, const Vocabulary& vocabulary) {
  if (item.slot == no_slot) return nullptr;
  return item.slot == type_slot ? "type" : vocabulary.slots[item.slot].name().c_str();
}

const char* get_value_text(Item item, const Vocabulary& vocabulary) {
  if (!item.has_value()) return nullptr;
  if (item.value == none) return "none";
  if (item.slot == type_slot) return vocabulary.type.c_str();
  if (item.slot == no_slot) return "dontcare";
  return item.value == unknown_value ? "?" : vocabulary.slots[item.slot].text(item.value).c_str();
}

std::string format_item(Item item, const Vocabulary& vocabulary) {
  std::string text;
  append_item(text, item, vocabulary);
  return text;
}

std::string format_act(const Act& act, const Vocabulary& vocabulary, TypeNames types) {
  std::string text(types[std::to_underlying(act.type)]);
  text += '(';
  for (std::size_t index = 0; index < act.items.size(); ++index) {
    // PyDial writes a space after the name=none of a no-match.
    if (index > 0) text += act.items[index - 1].value == none && !act.items[index].negated ? ", " : ",";
    append_item(text, act.items[index], vocabulary);
  }
  return text + ')';
}

Act parse_act(std::string_view text, const Vocabulary& vocabulary, TypeNames types) {
  return ActParser(text, vocabulary, types).read_act();
}

ActText split_act(std::string_view text, const Vocabulary& vocabulary) {
  return ActParser(text, vocabulary, type_names).read_act_text();
}

SlotId parse_slot(std::string_view name, const Vocabulary& vocabulary) {
  const bool is_type = equal_ignoring_case(trim_whitespace(name), "type");
  const auto found = vocabulary.find_typed(trim_whitespace(name)).or_else([&] {
    return is_type ? find_renamed_type_slot(vocabulary) : std::nullopt;
  });
  if (found) return *found;
  throw BadInput("{}", describe_unknown_slot(name, vocabulary));
}

}  // namespace dialgym::dialogue
