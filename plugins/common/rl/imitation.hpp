// The options of a warm start from the dialogues of the task's expert.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <dialgym/options.hpp>

namespace dialgym::rl {

// The host reads the option `expert_dialogues`. It passes that many of the expert's dialogues to observe() before any
// of the policy's own, and then calls update() once.
struct ImitationConfig {
  static std::vector<Option> schema() {
    return {
        Option::integer("expert_dialogues", 0, 0, 1e4,
                        "How many training dialogues the handcrafted policy plays first, for the learner to imitate."),
        Option::integer("imitation_epochs", 20, 1, 1000, "Epochs of imitation on the expert's dialogues.")};
  }
  static ImitationConfig read(const Settings& settings) {
    return {settings.count("expert_dialogues"), settings.count("imitation_epochs")};
  }

  // `dialogue_index` counts the observed dialogues from 0, and restarts at forget().
  bool is_expert_dialogue(std::uint64_t dialogue_index) const { return dialogue_index < dialogue_count; }

  std::size_t dialogue_count, epochs;
};

}  // namespace dialgym::rl
