// A dialogue with its buffers, for tests.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "slot_filling/dialogue.hpp"

namespace dialgym::slot_filling {

// Empty without real data.
inline DataFolders get_data_directories() {
  const char* const directory = std::getenv("DIALGYM_DATA");
  return directory == nullptr ? DataFolders{} : DataFolders{directory};
}

inline std::int32_t sample_allowed_action(std::span<const std::uint8_t> mask, Random& random) {
  while (true) {
    if (const std::size_t action = random.below(mask.size()); mask[action] != 0) {
      return static_cast<std::int32_t>(action);
    }
  }
}

struct TestEnvironment {
  explicit TestEnvironment(const Task& task)
      : spec(task.spec()), dialogue(task), observation(spec.observation.width, -1), mask(spec.actions.size(), 2) {}

  View view() { return {observation, mask}; }
  void reset(std::uint64_t seed) { dialogue.reset(seed, view()); }
  Outcome step(std::int32_t action) {
    return action == DG_ACTION_EXPERT ? dialogue.expert_step(view(), nearest_action) : dialogue.step(action, view());
  }
  Outcome step_act(std::string_view act) { return dialogue.step_act(act, view(), nearest_action); }
  // The expert or a random allowed action, or a wasted turn with probability 0.05.
  std::int32_t sample_mixed_action(Random& random) const {
    if (random.chance(0.05)) return DG_ACTION_WASTE;
    return random.chance(0.5) ? DG_ACTION_EXPERT : sample_allowed_action(mask, random);
  }

  std::int32_t action(std::string_view name) const {
    return static_cast<std::int32_t>(std::ranges::find(spec.actions, name, &Action::name) - spec.actions.begin());
  }
  bool allows(std::string_view name) const { return mask.at(static_cast<std::size_t>(action(name))) != 0; }
  float belief(std::string_view label) const {
    return observation.at(static_cast<std::size_t>(spec.observation.find(label)));
  }

  TaskSpec spec;
  Dialogue dialogue;
  std::vector<float> observation;
  std::vector<std::uint8_t> mask;
  std::int32_t nearest_action = DG_NONE;
};

}  // namespace dialgym::slot_filling
