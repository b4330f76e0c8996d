// A user goal in the form that transcripts show, independent of the JSON library.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace dialgym::dialogue {

// Becomes one member of the goal's JSON object.
struct GoalField {
  using List = std::vector<std::string>;
  using Table = std::vector<List>;                                              // An array of arrays.
  using Map = std::vector<std::pair<std::string, std::optional<std::string>>>;  // An object, with null for no value.

  std::string key;
  std::variant<int, std::string, List, Table, Map> value;
};

using GoalDescription = std::vector<GoalField>;

enum class GoalStage : bool { initial, current };

}  // namespace dialgym::dialogue
