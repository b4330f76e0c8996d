#include "rl/policy_gradient.hpp"

#include <cstddef>

namespace dialgym::rl {

std::vector<float> compute_advantages(std::span<const float> rewards, std::span<const float> values,
                                      std::span<const float> traces, float discount) {
  std::vector<float> advantages(rewards.size());
  float next_return = 0;
  for (std::size_t turn = rewards.size(); turn-- > 0;) {
    advantages[turn] = rewards[turn] + (discount * next_return) - values[turn];
    next_return = values[turn] + (traces[turn] * advantages[turn]);
  }
  return advantages;
}

}  // namespace dialgym::rl
