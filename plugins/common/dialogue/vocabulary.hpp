// The slots and values that a domain's acts refer to.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dialogue/act.hpp"

namespace dialgym::dialogue {

std::string to_lower_case(std::string_view text);
std::string_view trim_whitespace(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

// One slot's values: dontcare, then the ontology's list as 1..listed, then any others that acts may carry.
class SlotVocabulary {
 public:
  // `listed` holds distinct values, and is empty unless the slot is informable.
  SlotVocabulary(std::string name, const std::vector<std::string>& listed, bool is_constraint);

  const std::string& name() const { return name_; }
  bool is_constraint() const { return is_constraint_; }
  bool is_informable() const { return listed_count_ > 0; }
  std::size_t listed_count() const { return listed_count_; }
  std::size_t size() const { return values_.size(); }
  // Whether the belief state has an entry for the value.
  bool is_tracked(Value value) const { return is_informable() && value <= listed_count_; }
  const std::string& text(Value value) const { return values_[value]; }
  // Case-insensitive. A value keeps the letter case with which it was first interned.
  std::optional<Value> find(std::string_view text) const;
  // As find, and then also ignoring the case of letters outside ASCII, which takes linear time.
  std::optional<Value> find_typed(std::string_view text) const;
  Value intern(const std::string& text);

 private:
  struct HashIgnoringCase {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const;
  };
  struct EqualIgnoringCase {
    using is_transparent = void;
    bool operator()(std::string_view left, std::string_view right) const { return equal_ignoring_case(left, right); }
  };

  std::size_t listed_count_;
  bool is_constraint_;
  std::string name_;
  std::vector<std::string> values_;
  std::unordered_map<std::string, Value, HashIgnoringCase, EqualIgnoringCase> ids_;
};

struct Vocabulary {
  std::string type;                   // The entity type, such as "restaurant".
  std::vector<SlotVocabulary> slots;  // At most max_slots.
  SlotId name_slot = no_slot;         // The slot that names an entity.

  // Case-insensitive.
  std::optional<SlotId> find(std::string_view slot) const;
  std::optional<SlotId> find_typed(std::string_view slot) const;
};

}  // namespace dialgym::dialogue
