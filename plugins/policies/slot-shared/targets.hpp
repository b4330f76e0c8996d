// Regression targets: Watkins's Q(λ) with a soft trace cut, and advantage learning (Baird 1999).
#pragma once

#include <span>
#include <vector>

#include "replay_format.hpp"
#include "state.hpp"

namespace dialgym::slot_shared {

struct TargetOptions {
  float reward_scale = 1;  // Divides the rewards.
  float cost_scale = 1;    // Multiplies the negative rewards.
  float discount = 1;
  float lambda = 0;
  float trace_cut = 0.1F;  // An action with this regret multiplies the trace by 1/e.
  float gap = 0;           // The fraction of an action's regret that is subtracted from its target.
};

// Appends a sample for each step, from the last to the first. `values` has every action's value in every state.
void append_samples(const TargetOptions& options, const Shape& shape, const Episode& episode,
                    std::span<const State> states, std::span<const float> values, std::vector<Sample>& samples);

}  // namespace dialgym::slot_shared
