// REINFORCE on the task's dialogues, with a learned baseline, and clipped importance weights (Schulman et al. 2017)
// so that the latest dialogues can serve several steps.
#pragma once

#include "actor.hpp"
#include "adversary.hpp"
#include "rl/replay_buffer.hpp"

namespace dialgym::cas_gan {

// Has the gradient of PPO's clipped loss. `ratios` are the actions' current probabilities divided by their old ones.
Tensor compute_clipped_loss(const Tensor& ratios, const Tensor& advantages, double clip, const Backend& backend);

class PolicyGradientTrainer {
 public:
  // `generator`, `actor` and `backend` must outlive the trainer.
  PolicyGradientTrainer(const PolicyGradientConfig& config, const Generator& generator, Actor& actor, Backend& backend);

  // Without reinforcement, it learns from the expert's dialogues alone.
  bool accepts_dialogues() const { return config_.enabled || config_.imitation.is_expert_dialogue(dialogue_count_); }
  void observe(const Dialogues& dialogues);
  bool has_new_dialogues() const;
  // Requires has_new_dialogues(). `adversary` may be null.
  void update(Adversary* adversary, Random random, Metrics metrics);
  void forget();

  std::size_t dialogue_count() const { return dialogue_count_; }

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  // Unlike rl::Episode, it has dense float arrays, which are concatenated into tensors.
  struct Episode {
    std::size_t size() const { return actions.size(); }

    Sequence actions{};
    std::vector<float> summaries{}, masks{}, rewards{};
    // Empty until the episode's first update.
    std::vector<float> old_log_probabilities{}, adversarial_advantages{};
  };
  using Episodes = std::span<Episode* const>;
  struct ForwardOutput {
    Tensor all, selected;  // Log-probabilities.
    Tensor values, penalty;
  };

  Tensor concatenate_field(Episodes episodes, std::vector<float> Episode::* field) const;
  ForwardOutput forward(Episodes episodes) const;
  void record_log_probabilities(Episodes episodes);
  void run_adversary(Episodes episodes, Adversary& adversary, Random& random, Metrics metrics) const;
  std::vector<float> compute_task_advantages(Episodes episodes, const Tensor& values, const Tensor& ratios) const;
  // Returns the policy's entropy and the baseline's squared error.
  std::pair<double, double> train_step(Episodes episodes, bool has_adversary);
  // Behaviour cloning on all stored episodes, which also fits the baseline to their returns. It then discards them.
  void imitate_expert(Random& random, Metrics metrics);
  void minimise_loss(const Tensor& loss, double rate_scale);
  bool is_imitating() const { return config_.imitation.is_expert_dialogue(dialogue_count_ - 1); }

  PolicyGradientConfig config_;
  const Generator* generator_;
  Actor* actor_;
  Backend* backend_;
  nn::TorchMlp baseline_;
  std::vector<Tensor> parameters_;  // The generator's come last.
  nn::TorchAdam optimiser_, generator_optimiser_;
  rl::BasicReplayBuffer<Episode> replay_buffer_;
  std::size_t dialogue_count_ = 0;
  float max_abs_reward_ = 0;
};

}  // namespace dialgym::cas_gan
