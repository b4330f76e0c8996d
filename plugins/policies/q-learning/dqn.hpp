// A deep Q-network (Mnih et al. 2015): one value for each action.
#pragma once

#include "q_learner.hpp"

namespace dialgym::q_learning {

class FlatStrategy final : public Strategy {
 public:
  explicit FlatStrategy(std::size_t action_count) : action_count_(action_count) {}

  std::size_t value_count() const override { return action_count_; }
  std::size_t select_action(const Decision& decision, rl::ActionSampler& sampler) const override;
  void compute_targets(const EpisodeBatch& episode) const override;
  void add_margin_targets(const EpisodeBatch& episode, double margin) const override;

 private:
  std::size_t action_count_;
};

class Dqn final : public QLearner {
 public:
  static About about();
  explicit Dqn(const Setup& setup) : QLearner(setup, std::make_unique<FlatStrategy>(setup.task.actions.size())) {}
};

}  // namespace dialgym::q_learning
