#include "hrl.hpp"

#include <cmath>

namespace dialgym::q_learning {

About Hrl::about() {
  std::vector options{
      Option::real("intrinsic", 0.05, 0, 10,
                   "The low level's reward for a whole subtask, as a share of the largest return."),
      Option::real("persistence", 0.005, 0, 10,
                   "The top level leaves an unfinished subtask only for one better by this share."),
  };
  options.append_range(Config::schema());
  return {.id = "hrl",
          .version = "2",
          .summary = "Hierarchical Q-learning: a top level picks the subtask, a low level the action.",
          .options = std::move(options)};
}

Hrl::Hrl(const Setup& setup)
    : QLearner(setup, std::make_unique<HierarchicalStrategy>(Subtasks(setup.task, setup.input),
                                                             setup.settings.real("intrinsic"),
                                                             setup.settings.real("persistence"))) {}

void HierarchicalStrategy::write_extra_features(std::span<const float> features,
                                                std::span<float> extra_features) const {
  for (std::size_t subtask = 0; subtask < extra_features.size(); ++subtask)
    extra_features[subtask] = subtasks_.get_progress(subtask, features);
}

bool HierarchicalStrategy::is_in_progress(std::size_t subtask, const Decision& decision) const {
  return decision.previous_action >= 0 &&
         subtasks_.get_subtask(static_cast<std::size_t>(decision.previous_action)) == subtask &&
         decision.extra_features[subtask] < 1;
}

std::size_t HierarchicalStrategy::select_subtask(const Decision& decision, rl::ActionSampler& sampler) const {
  const auto has_action = [&](std::size_t subtask) {
    for (std::size_t action = 0; action < decision.mask.size(); ++action) {
      if (decision.mask[action] != 0 && subtasks_.get_subtask(action) == subtask) return true;
    }
    return false;
  };
  return sampler.sample(subtasks_.count(), has_action, [&](std::size_t subtask) {
    return decision.values[get_top_index(subtask)] + (is_in_progress(subtask, decision) ? persistence_ : 0);
  });
}

std::size_t HierarchicalStrategy::select_subtask_action(std::size_t subtask, const Decision& decision,
                                                        rl::ActionSampler& sampler) const {
  return sampler.sample(
      decision.mask.size(),
      [&](std::size_t action) { return decision.mask[action] != 0 && subtasks_.get_subtask(action) == subtask; },
      [&](std::size_t action) { return decision.values[action]; }, decision.log_prior);
}

std::size_t HierarchicalStrategy::select_action(const Decision& decision, rl::ActionSampler& sampler) const {
  return select_subtask_action(select_subtask(decision, sampler), decision, sampler);
}

// The top level learns from the task's rewards alone. The low level also gets an intrinsic reward for its subtask's
// progress. When its subtask terminates it bootstraps from the top level's value, so that it gains nothing by finishing
// a subtask in a way that makes the dialogue fail.
void HierarchicalStrategy::compute_targets(const EpisodeBatch& episode) const {
  rl::ActionSampler greedy;
  double top_next_value = 0;  // Each level's value of the next state.
  double low_next_value = 0;
  for (std::size_t step = episode.size(); step-- > 0;) {
    const Decision decision = episode.get_decision(step);
    const std::span q_values = row(episode.target_network_values, step);
    const std::size_t action = episode.get_action(step);
    const std::size_t subtask = subtasks_.get_subtask(action);
    const double progress = step + 1 < episode.size() ? episode.get_decision(step + 1).extra_features[subtask] -
                                                            decision.extra_features[subtask]
                                                      : 0;
    const std::size_t low_best = select_subtask_action(subtask, decision, greedy);
    const double low_regret = q_values[low_best] - q_values[action];
    const double low_target = episode.rewards[step] + (intrinsic_ * progress) + (episode.discount * low_next_value);
    const double top_return = episode.rewards[step] + (episode.discount * top_next_value);
    episode.set_target(step, action, low_target);
    // The regret of the low level's exploration is not charged to the top level.
    episode.set_target(step, get_top_index(subtask), top_return + low_regret);

    const std::size_t best = select_subtask(decision, greedy);
    top_next_value = std::lerp(double{q_values[get_top_index(best)]}, top_return, episode.lambda);
    if (!is_in_progress(best, decision)) {
      low_next_value = top_next_value;
    } else if (best == subtask) {
      low_next_value = std::lerp(double{q_values[low_best]}, low_target, episode.lambda);
    } else {
      low_next_value =
          top_next_value + q_values[select_subtask_action(best, decision, greedy)] - q_values[get_top_index(best)];
    }
  }
}

// The low level's values of other subtasks' actions are bounded too, since the top level's targets read them.
void HierarchicalStrategy::add_margin_targets(const EpisodeBatch& episode, double margin) const {
  for (std::size_t step = 0; step < episode.size(); ++step) {
    const std::size_t expert_action = episode.get_action(step);
    for (std::size_t action = 0; action < subtasks_.action_count(); ++action) {
      if (episode.masks[step, action] == 0) continue;
      episode.enforce_margin(step, action, expert_action, margin);
      episode.enforce_margin(step, get_top_index(subtasks_.get_subtask(action)),
                             get_top_index(subtasks_.get_subtask(expert_action)), margin);
    }
  }
}

}  // namespace dialgym::q_learning
