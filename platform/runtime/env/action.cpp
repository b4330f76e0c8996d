#include "action.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include <dialgym/error.hpp>

namespace dialgym::host {
namespace {

// Reads "{1,4}".
bool read_set(std::istream& input, std::vector<std::int32_t>& indexes) {
  input.ignore();
  if (input.peek() == '}') return input.ignore().good();
  for (std::int32_t index = 0; input >> index;) {
    indexes.push_back(index);
    if (const int separator = input.get(); separator != ',') return separator == '}';
  }
  return false;
}

// Reads one action, and appends it.
bool read_action(std::istream& input, ActionSequence& actions) {
  if (input.peek() == '"') {
    std::string act;
    if (!(input >> std::quoted(act))) return false;
    actions.push_back(std::string_view(act));
  } else if (input.peek() == '{') {
    std::vector<std::int32_t> indexes;
    if (!read_set(input, indexes)) return false;
    actions.push_back(ActionSet(indexes));
  } else {
    std::int32_t index = 0;
    if (!(input >> index) || ActionIterator::is_tag(index)) return false;
    actions.push_back(index);
  }
  return true;
}

}  // namespace

void ActionSequence::push_back(const ActionView& action) {
  if (const auto* index = std::get_if<std::int32_t>(&action)) return push_back(*index);
  ++size_;
  if (const auto* indexes = std::get_if<ActionSet>(&action)) {
    words_.insert(words_.end(), {DG_ACTION_SET_TAG, static_cast<std::int32_t>(indexes->size())});
    return words_.append_range(*indexes);
  }
  const auto act = std::get<std::string_view>(action);
  const std::array<std::int32_t, ActionIterator::header_words> header{DG_ACTION_ACT_TAG,
                                                                      static_cast<std::int32_t>(act.size())};
  const std::size_t start = words_.size();
  words_.resize(start + ActionIterator(header.data()).count_words());
  std::ranges::copy(header, &words_[start]);
  act.copy(reinterpret_cast<char*>(words_.data() + start + header.size()), act.size());
}

bool ActionSequence::contains_act() const {
  return std::ranges::any_of(*this,
                             [](const ActionView& action) { return std::holds_alternative<std::string_view>(action); });
}

bool ActionSequence::contains(std::int32_t index) const {
  return std::ranges::any_of(*this, [&](const ActionView& action) {
    return std::holds_alternative<std::int32_t>(action) && std::get<std::int32_t>(action) == index;
  });
}

ActionSequence ActionSequence::from_words(std::span<const std::int32_t> words) {
  ActionSequence actions;
  actions.words_.assign_range(words);
  for (; !words.empty(); ++actions.size_) {
    const ActionIterator action(words.data());
    if (ActionIterator::is_tag(words[0]) &&
        (words.size() < ActionIterator::header_words || words[1] < 0 || action.count_words() > words.size())) {
      throw BadInput("stored action {} is truncated", actions.size_);
    }
    words = words.subspan(action.count_words());
  }
  return actions;
}

ActionSequence ActionSequence::from_text(std::string_view text) {
  ActionSequence actions;
  std::istringstream input{std::string(text)};
  input >> std::noskipws;
  while (read_action(input, actions)) {
    const int separator = input.get();
    if (separator == std::char_traits<char>::eof()) return actions;
    if (separator != ' ') break;
  }
  throw BadInput("'{:.100}' is not a list of actions", text);
}

std::string ActionSequence::to_text() const {
  std::string text;
  for (const ActionView action : *this) {
    if (!text.empty()) text += ' ';
    if (const auto* index = std::get_if<std::int32_t>(&action)) {
      text += std::to_string(*index);
    } else if (const auto* indexes = std::get_if<ActionSet>(&action)) {
      text += '{';
      for (const std::int32_t member : *indexes) text += (text.back() == '{' ? "" : ",") + std::to_string(member);
      text += '}';
    } else {
      text += (std::ostringstream() << std::quoted(std::get<std::string_view>(action))).view();
    }
  }
  return text;
}

}  // namespace dialgym::host
