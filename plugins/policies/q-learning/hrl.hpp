// Hierarchical Q-learning, after Peng et al. 2017: a top level picks the subtask, and a low level one of its actions.
#pragma once

#include "q_learner.hpp"
#include "subtasks.hpp"

namespace dialgym::q_learning {

// The values are the low level's, one for each action, then the top level's, one for each subtask.
// The extra features are each subtask's progress.
class HierarchicalStrategy final : public Strategy {
 public:
  HierarchicalStrategy(Subtasks subtasks, double intrinsic, double persistence)
      : subtasks_(std::move(subtasks)), intrinsic_(intrinsic), persistence_(persistence) {}

  std::size_t value_count() const override { return get_top_index(subtasks_.count()); }
  std::size_t extra_feature_count() const override { return subtasks_.count(); }
  void write_extra_features(std::span<const float> features, std::span<float> extra_features) const override;
  std::size_t select_action(const Decision& decision, rl::ActionSampler& sampler) const override;
  void compute_targets(const EpisodeBatch& episode) const override;
  void add_margin_targets(const EpisodeBatch& episode, double margin) const override;

 private:
  std::size_t get_top_index(std::size_t subtask) const { return subtasks_.action_count() + subtask; }
  // Whether the previous action belongs to the subtask, and the subtask is unfinished.
  bool is_in_progress(std::size_t subtask, const Decision& decision) const;
  std::size_t select_subtask(const Decision& decision, rl::ActionSampler& sampler) const;
  std::size_t select_subtask_action(std::size_t subtask, const Decision& decision, rl::ActionSampler& sampler) const;

  Subtasks subtasks_;
  double intrinsic_, persistence_;
};

class Hrl final : public QLearner {
 public:
  static About about();
  explicit Hrl(const Setup& setup);
};

}  // namespace dialgym::q_learning
