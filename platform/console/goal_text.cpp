#include "goal_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include <nlohmann/json.hpp>

#include <dialgym/format.hpp>

namespace dialgym::host {
namespace {

// "a, b and c".
std::string join_phrases(const std::vector<std::string>& phrases, std::string_view conjunction = " and ") {
  std::string text;
  for (std::size_t index = 0; index < phrases.size(); ++index) {
    if (index > 0) text += index + 1 == phrases.size() ? conjunction : ", ";
    text += phrases[index];
  }
  return text;
}

// The verb of a [slot, operator, value] triple, or an empty string if `value` is not one.
std::string_view get_constraint_verb(const Json& value) {
  constexpr std::array<std::array<std::string_view, 2>, 4> verbs{
      {{"=", "is"}, {"!=", "is not"}, {">=", "is at least"}, {"<=", "is at most"}}};
  if (!value.is_array() || value.size() != 3 || !value[1].is_string()) return {};
  for (const auto& [relation, verb] : verbs) {
    if (value[1].get_ref<const std::string&>() == relation) return verb;
  }
  return {};
}

std::string format_phrase(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_structured()) return dump_json(value);
  if (const std::string_view verb = get_constraint_verb(value); !verb.empty()) {
    return format_text("{} {} {}", format_phrase(value[0]), verb, format_phrase(value[2]));
  }
  std::vector<std::string> phrases;
  for (const auto& [key, item] : value.items()) {
    phrases.push_back(value.is_object() ? format_text("{} is {}", key, format_phrase(item)) : format_phrase(item));
  }
  return join_phrases(phrases);
}

std::string format_constraints(const Json& constraints) {
  std::vector<std::string> conditions;
  std::vector<std::string> free_slots;
  for (const Json& constraint : constraints) {
    if (get_constraint_verb(constraint) == "is" && constraint[2] == "dontcare") {
      free_slots.push_back(format_phrase(constraint[0]));
    } else {
      conditions.push_back(format_phrase(constraint));
    }
  }
  std::string text;
  if (!conditions.empty()) text += format_text(" The user wants a match where {}.", join_phrases(conditions));
  if (!free_slots.empty()) text += format_text(" The user accepts any {}.", join_phrases(free_slots, " and any "));
  return text;
}

// `requests` lists slots, or maps each slot to the answer that the user has, if any.
std::string format_requests(const Json& requests) {
  std::vector<std::string> phrases;
  for (const auto& [slot, item] : requests.items()) {
    if (requests.is_array()) {
      phrases.push_back(format_phrase(item));
    } else {
      phrases.push_back(item.is_null() ? slot : format_text("{} (told {})", slot, format_phrase(item)));
    }
  }
  return format_text(" The user asks for {}.", join_phrases(phrases));
}

}  // namespace

std::string format_goal(const Json& goal) {
  if (!goal.is_object()) return goal.is_null() ? "" : format_phrase(goal);
  std::string text;
  for (const auto& [key, value] : goal.items()) {
    if (value.empty()) continue;
    if (key == "constraints" && value.is_array()) {
      text += format_constraints(value);
    } else if (key == "requests" && value.is_structured()) {
      text += format_requests(value);
    } else {
      std::string label = key;
      std::ranges::replace(label, '_', ' ');
      if (!label.empty()) label[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(label[0])));
      text += format_text(" {}: {}.", label, format_phrase(value));
    }
  }
  return text.empty() ? text : text.substr(1);
}

}  // namespace dialgym::host
