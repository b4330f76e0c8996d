#pragma once

#include <cstddef>
#include <vector>

#include <dialgym/options.hpp>

#include "rl/imitation.hpp"

namespace dialgym::ppo {

// schema() describes each member.
struct Config {
  static std::vector<Option> schema();
  static std::vector<Preset> list_presets();
  explicit Config(const Settings& settings);

  std::size_t update_every, epochs, batch, top_values, hidden, layers, warm_up, cloning_epochs;
  double reference_scale, discount, set_discount, advantage_scale, lambda, clip, entropy, set_entropy, value_weight,
      max_gradient_norm, rate, actor_rate_factor, cloning_rate, half_life, averaging, initial_gate;
  bool greedy, shares_weights;
  rl::ImitationConfig imitation;
};

}  // namespace dialgym::ppo
