// Proximal policy optimisation (Schulman et al. 2017), for discrete and multi-binary actions with masks.
#pragma once

#include <memory>
#include <vector>

#include <dialgym/policy.hpp>

#include "config.hpp"
#include "rollout_buffer.hpp"

namespace dialgym::ppo {

class Ppo final : public PretrainingPolicy {
 public:
  static About about();
  explicit Ppo(const Setup& setup);

  void act(const PolicyBatch& batch) const override;

  std::size_t dialogues_per_update() const override { return config_.update_every; }
  void pretrain(const dg_corpus& corpus, Metrics metrics) override;
  void observe(const Dialogues& dialogues) override;
  void update(Metrics metrics) override;
  void forget() override;
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

 private:
  struct Sample {
    Input input;
    Mask mask;
    ActionSet action;
    Logits reference{};
    float old_log_probability = 0;
    float advantage = 0;
    float value_target = 0;
  };
  // Sums over samples.
  struct Statistics {
    double divergence = 0;
    double squared_value_error = 0;
    double clipped_count = 0;
  };

  static std::vector<Input> list_inputs(std::span<const Sample> samples);
  void imitate_expert(Metrics metrics);
  // Behaviour cloning. The result becomes the reference of the divergence. Returns each epoch's mean loss.
  std::vector<double> clone_samples(std::vector<Sample>& samples, std::size_t epoch_count);
  // Returns the sum of the samples' negative log-likelihoods.
  double clone_minibatch(std::span<const Sample> samples, double averaging_rate);
  std::vector<Sample> compute_returns_and_advantages(const RolloutBuffer& buffer, double lambda);
  void compute_old_probabilities(std::span<Sample> samples);
  void train_minibatch(std::span<const Sample> samples, Statistics& statistics);

  Config config_;
  Layout features_;
  InputView view_;
  bool is_multi_binary_;
  std::unique_ptr<Distribution> distribution_;
  std::vector<float> initial_logits_;
  Random random_;
  Network actor_, critic_;
  std::vector<float> cloned_parameters_;  // The actor's after cloning; empty if nothing was cloned.
  Network::Matrix reference_logits_;      // Of the current update's samples.
  RolloutBuffer buffer_, expert_buffer_;
  bool has_imitated_expert_ = false;
  std::uint64_t dialogue_count_ = 0;
  float max_abs_reward_ = 0;
};

}  // namespace dialgym::ppo
