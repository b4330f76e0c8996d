// Actions of any kind, and lists of them; see abi/action.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <variant>

#include "abi/action.h"

namespace dialgym {

using ActionSet = std::span<const std::int32_t>;

// An index (or DG_ACTION_WASTE or DG_ACTION_EXPERT), a set of indexes, or a full act. It owns neither set nor text.
using ActionView = std::variant<std::int32_t, ActionSet, std::string_view>;

// Iterates over packed actions.
class ActionIterator {
 public:
  using value_type = ActionView;
  using difference_type = std::ptrdiff_t;

  static constexpr std::size_t header_words = 2;  // The tag and the size.
  static constexpr bool is_tag(std::int32_t word) { return word <= DG_ACTION_ACT_TAG; }

  ActionIterator() = default;
  explicit ActionIterator(const std::int32_t* word) : word_(word) {}

  // Of the current action.
  std::size_t count_words() const {
    if (!is_tag(word_[0])) return 1;
    const auto size = static_cast<std::size_t>(word_[1]);
    return header_words + (word_[0] == DG_ACTION_SET_TAG ? size : (size + sizeof *word_ - 1) / sizeof *word_);
  }

  ActionView operator*() const {
    if (!is_tag(word_[0])) return word_[0];
    const auto size = static_cast<std::size_t>(word_[1]);
    if (word_[0] == DG_ACTION_SET_TAG) return ActionSet(word_ + header_words, size);
    return std::string_view(reinterpret_cast<const char*>(word_ + header_words), size);
  }
  ActionIterator& operator++() {
    word_ += count_words();
    return *this;
  }
  ActionIterator operator++(int) {
    const ActionIterator previous = *this;
    ++*this;
    return previous;
  }
  bool operator==(const ActionIterator&) const = default;

 private:
  const std::int32_t* word_ = nullptr;
};

// A forward range of ActionView: for (const ActionView action : PackedActions{script.actions}).
struct PackedActions {
  std::span<const std::int32_t> words;

  ActionIterator begin() const { return ActionIterator(words.data()); }
  ActionIterator end() const { return ActionIterator(words.data() + words.size()); }
  std::size_t count_actions() const { return static_cast<std::size_t>(std::ranges::distance(begin(), end())); }
};

}  // namespace dialgym
