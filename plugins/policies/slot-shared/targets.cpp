#include "targets.hpp"

#include <algorithm>
#include <cmath>

#include "rl/returns.hpp"

namespace dialgym::slot_shared {

void append_samples(const TargetOptions& options, const Shape& shape, const Episode& episode,
                    std::span<const State> states, std::span<const float> values, std::vector<Sample>& samples) {
  const auto get_reward = [&](std::size_t step) {
    const float reward = episode.rewards[step];
    return (reward < 0 ? options.cost_scale * reward : reward) / options.reward_scale;
  };
  rl::compute_returns(episode.size(), options.discount, get_reward, [&](std::size_t step, float step_return) {
    const auto mask = states[step].mask(shape);
    const auto q_values = values.subspan(step * mask.size(), mask.size());
    const auto action = static_cast<std::size_t>(episode.actions[step]);
    float max_value = q_values[action];
    for (std::size_t other = 0; other < mask.size(); ++other) {
      max_value = std::max(max_value, mask[other] != 0 ? q_values[other] : max_value);
    }
    const float regret = max_value - q_values[action];
    const float target = step_return - (options.gap * regret);
    samples.push_back({states[step], action, target});
    // The upper bound keeps the maximum's overestimation from compounding.
    return std::min(1.0F,
                    max_value + (options.lambda * std::exp(-regret / options.trace_cut) * (target - q_values[action])));
  });
}

}  // namespace dialgym::slot_shared
