// Means and confidence intervals over dialogues.
#pragma once

#include <optional>
#include <span>

#include "intervals.hpp"
#include "platform/runtime/env/dialogue_record.hpp"

namespace dialgym::host {

struct Scores {
  double success = 0, reward = 0, turns = 0;
};

// At 95%: Wilson's for success; Student's t for the others, which need two dialogues.
struct ScoreIntervals {
  std::optional<Interval> success, reward, turns;
};

Scores compute_means(std::span<const DialogueRecord> records);
ScoreIntervals compute_intervals(std::span<const DialogueRecord> records);

}  // namespace dialgym::host
