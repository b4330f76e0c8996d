#include "dqn.hpp"

#include <cmath>

#include "rl/returns.hpp"

namespace dialgym::q_learning {

About Dqn::about() {
  return {
      .id = "dqn", .version = "2", .summary = "A deep Q-network, on replayed dialogues.", .options = Config::schema()};
}

std::size_t FlatStrategy::select_action(const Decision& decision, rl::ActionSampler& sampler) const {
  return sampler.sample(
      action_count_, [&](std::size_t action) { return decision.mask[action] != 0; },
      [&](std::size_t action) { return decision.values[action]; }, decision.log_prior);
}

void FlatStrategy::compute_targets(const EpisodeBatch& episode) const {
  rl::ActionSampler greedy;
  const auto get_reward = [&](std::size_t step) { return episode.rewards[step]; };
  rl::compute_returns(episode.size(), episode.discount, get_reward, [&](std::size_t step, double target) {
    episode.set_target(step, episode.get_action(step), target);
    const double greedy_value = episode.target_network_values[step, select_action(episode.get_decision(step), greedy)];
    return std::lerp(greedy_value, target, episode.lambda);
  });
}

void FlatStrategy::add_margin_targets(const EpisodeBatch& episode, double margin) const {
  for (std::size_t step = 0; step < episode.size(); ++step) {
    for (std::size_t action = 0; action < action_count_; ++action) {
      if (episode.masks[step, action] != 0) episode.enforce_margin(step, action, episode.get_action(step), margin);
    }
  }
}

}  // namespace dialgym::q_learning
