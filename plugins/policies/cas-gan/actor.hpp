// The generator as a policy. An MLP on the features and the generator's hidden state outputs a residual logit for each
// action, and the weight of the generator's log-probabilities. Its output layer is initialised to zero.
#pragma once

#include <optional>

#include <dialgym/policy.hpp>

#include "feature_summary.hpp"
#include "generator.hpp"
#include "nn/libtorch/mlp.hpp"

namespace dialgym::cas_gan {

class Actor {
 public:
  // The generator and the backend must outlive the actor.
  Actor(const ActorConfig& config, const TaskSpec& task, const Layout& features, const Generator& generator,
        Backend& backend);

  const FeatureSummary& summary() const { return summary_; }
  std::size_t action_count() const { return action_count_; }
  std::size_t input_width() const { return summary_.width() + model_.units(); }
  std::size_t hidden_width() const { return config_.hidden; }
  const std::vector<Tensor>& parameters() const { return head_.parameters(); }

  // A row for each turn. `masks` holds 1 and 0; a forbidden action's probability is 0.
  Tensor compute_log_probabilities(const Tensor& summaries, const Tensor& hidden, const Tensor& masks) const;

  // Copies the current weights of the head and the generator for use by act().
  void freeze();
  const LanguageModel& model() const { return model_; }
  // A dialogue's count of actions, the generator's state, and the actions.
  std::size_t memory_width() const { return 1 + (2 * model_.units()) + max_turns_; }
  void act(const PolicyBatch& batch) const;

 private:
  // Feeds each dialogue's previous action to the generator, and stores the new prefix in `batch.memory`.
  std::vector<nn::Prefix> advance_prefixes(const PolicyBatch& batch) const;

  ActorConfig config_;
  std::size_t action_count_, max_turns_;
  FeatureSummary summary_;
  const Generator* generator_;
  LanguageModel model_;
  nn::TorchMlp head_;
  nn::Mlp frozen_head_;
};

}  // namespace dialgym::cas_gan
