// Returns of an episode.
#pragma once

#include <cstddef>
#include <span>

namespace dialgym::rl {

// The backward recursion G[t] = get_reward(t) + discount · back_up(t + 1, G[t + 1]) of an episode whose last step is
// terminal. `back_up(step, G[step])` is called for every step, from the last to the first. It records the target, and
// returns the value of the step's state: G[step] for Monte Carlo returns, or a mix with an estimate for λ-returns.
template <class Real>
void compute_returns(std::size_t step_count, Real discount, auto get_reward, auto back_up) {
  Real next_value = 0;
  for (std::size_t step = step_count; step-- > 0;) {
    const Real reward = get_reward(step);
    next_value = back_up(step, reward + (discount * next_value));
  }
}

// The step's reward, multiplied by `cost_scale` if it is negative and the step is not terminal; see WarmUp.
inline double scale_cost(std::span<const float> rewards, std::size_t step, double cost_scale) {
  const double reward = rewards[step];
  return reward < 0 && step + 1 < rewards.size() ? reward * cost_scale : reward;
}

}  // namespace dialgym::rl
