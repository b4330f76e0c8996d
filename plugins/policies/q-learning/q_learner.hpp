// Deep Q-learning from replayed dialogues, for any Strategy.
#pragma once

#include <memory>

#include <dialgym/policy.hpp>

#include "config.hpp"
#include "nn/belief_view.hpp"
#include "q_network.hpp"
#include "replay_format.hpp"
#include "rl/warm_up.hpp"
#include "strategy.hpp"

namespace dialgym::q_learning {

class QLearner : public LearningPolicy {
 public:
  QLearner(const Setup& setup, std::unique_ptr<const Strategy> strategy);

  void act(const PolicyBatch& batch) const override;
  std::size_t dialogues_per_update() const override { return config_.update_every; }
  void observe(const Dialogues& dialogues) override;
  void update(Metrics metrics) override;
  void forget() override;
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

  // The values that evaluation acts on, in the task's units of reward.
  std::vector<float> get_q_values(std::span<const float> features, std::int32_t previous_action = DG_NONE) const;

 private:
  void write_input(std::span<const float> features, std::int32_t previous_action, std::span<float> input) const;
  std::vector<float> normalise_rewards(const Episode& episode) const;
  // Samples at least `min_steps` steps, and makes one pass of gradient steps over them. Returns the loss.
  double train_on_replay(std::size_t min_steps);
  void update_inference_networks();

  Config config_;
  std::unique_ptr<const Strategy> strategy_;
  nn::BeliefView view_;
  std::size_t action_count_, input_width_;
  std::vector<double> kind_log_prior_;
  Random random_;
  rl::WarmUp warm_up_;
  double pending_replay_steps_ = 0;
  double max_abs_return_ = 0;  // The network's values are fractions of it.
  ReplayBuffer replay_buffer_;
  QNetwork network_;
  nn::Mlp training_network_, evaluation_network_;
};

}  // namespace dialgym::q_learning
