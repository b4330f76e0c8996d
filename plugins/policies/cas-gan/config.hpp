// The options of `cas-gan` and `reinforce`. config.cpp documents each.
#pragma once

#include <string_view>

#include <dialgym/plugin.hpp>

#include "nn/libtorch/backend_options.hpp"
#include "rl/imitation.hpp"

namespace dialgym::cas_gan {

// The width of the discriminator's token embeddings.
inline constexpr std::size_t discriminator_units = 32;

struct GeneratorConfig {
  bool user_tokens;
  std::size_t units;
  bool graph;
  std::size_t window;
  double laplacian;
};

struct CorpusConfig {
  std::size_t epochs, batch;
  double rate, curriculum;
  std::size_t rounds;
  double round_rate;
  bool round_baseline;
  std::size_t stage_every;
  double validation_fraction;
  std::size_t early_stopping, round_batch;
  bool constant_reward;
  std::size_t sample_buffer;
};

struct AdversaryConfig {
  bool enabled;
  std::size_t widths, filters;
  double dropout, l2, rate;
  std::size_t initial_steps, steps, rollouts;
  double bleu;
  bool scores_windows;  // The option `pooling` is "none".
  double embedding_l2;
};

struct ActorConfig {
  std::size_t hidden;
  double prior, floor;
  bool greedy;
};

struct PolicyGradientConfig {
  bool enabled;
  std::size_t update_every, replay, steps, minibatch;
  double rate, generator_rate, half_life, clip, entropy, discount, lambda, warm_up, task_weight;
  rl::ImitationConfig imitation;
};

struct Config {
  GeneratorConfig generator;
  CorpusConfig corpus;
  AdversaryConfig adversary;
  ActorConfig actor;
  PolicyGradientConfig policy_gradient;
  nn::BackendOptions backend;

  static Config read(const Settings& settings);
};

// Of `cas-gan` or `reinforce`, which differ in one default.
About describe_policy(std::string_view id);

}  // namespace dialgym::cas_gan
