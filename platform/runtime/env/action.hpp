// The actions of one dialogue, for environments, records, checkpoints and results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/actions.hpp>

namespace dialgym::host {

// Owns packed actions; see abi/action.h.
class ActionSequence {
 public:
  // Both throw BadInput if the input is malformed.
  static ActionSequence from_words(std::span<const std::int32_t> words);
  static ActionSequence from_text(std::string_view text);

  void push_back(std::int32_t index) {
    words_.push_back(index);
    ++size_;
  }
  void push_back(const ActionView& action);
  void clear() {
    words_.clear();
    size_ = 0;
  }

  std::size_t size() const { return size_; }
  ActionIterator begin() const { return PackedActions{words_}.begin(); }
  ActionIterator end() const { return PackedActions{words_}.end(); }
  bool contains(std::int32_t index) const;
  bool contains_act() const;

  // As a checkpoint stores them, and as the ABI passes them.
  std::span<const std::int32_t> words() const { return words_; }
  // As a result stores them, separated by spaces: 3 {1,4} "request(area)"
  std::string to_text() const;

  bool operator==(const ActionSequence&) const = default;

 private:
  std::vector<std::int32_t> words_;
  std::size_t size_ = 0;
};

}  // namespace dialgym::host
