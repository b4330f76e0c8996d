// The advantage estimate and the clipped loss of the policy-gradient learners.
#pragma once

#include <span>
#include <vector>

namespace dialgym::rl {

// Generalised advantage estimation (Schulman et al. 2016) over one episode, whose last step is terminal. `traces` has
// each step's λ. It and `values` may be longer than `rewards`.
std::vector<float> compute_advantages(std::span<const float> rewards, std::span<const float> values,
                                      std::span<const float> traces, float discount);

// PPO's objective (Schulman et al. 2017) for one step is min(ratio · advantage, clamp(ratio) · advantage), where the
// ratio is of the new and the old probability of its action. This is its derivative by the ratio.
inline float get_clipped_objective_slope(float ratio, float advantage, double clip) {
  const bool is_clipped = advantage > 0 ? ratio > static_cast<float>(1 + clip) : ratio < static_cast<float>(1 - clip);
  return is_clipped ? 0 : advantage;
}

}  // namespace dialgym::rl
