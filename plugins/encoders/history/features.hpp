// From a dialogue's observation and memory to the policy's features.
#pragma once

#include <span>

#include "memory.hpp"

namespace dialgym::history {

struct TurnContext {
  const TaskStructure& structure;
  Memory memory;
  std::span<const float> observation;
  std::span<const TopBeliefs> beliefs;  // Of the constraint slots.
  std::int32_t previous_action;
};

// A group for each constraint slot, all with the same entries, and one for the dialogue.
Layout create_feature_layout(const TaskStructure& structure);
void write_features(const TurnContext& context, std::span<float> features);

}  // namespace dialgym::history
