// The seven variants and their options.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/plugin.hpp>

#include "nn/libtorch/backend_options.hpp"

namespace dialgym::autoencoders {

// The posterior starts with a small variance, so that the latent is informative from the first step.
inline constexpr double initial_log_deviation = -3;

// Adam's beta2. The usual 0.999 averages over more steps than an update has.
inline constexpr double adam_beta2 = 0.99;

// The loss that matches the latent to the prior. With any but `none`, the posterior is Gaussian.
enum class Regulariser { none, divergence, discriminator, critic };

struct Variant {
  std::string_view id;
  std::string_view summary;
  Regulariser regulariser;
  bool is_denoising;

  bool is_gaussian() const { return regulariser != Regulariser::none; }
  bool has_adversary() const { return regulariser == Regulariser::discriminator || regulariser == Regulariser::critic; }
};

About describe_variant(std::string_view id);

std::string join_widths(const std::vector<std::size_t>& widths, std::string_view separator);

// describe_variant() says what each member means.
struct Config {
  explicit Config(const Setup& setup);

  // Each from the network's input layer to its output layer.
  std::vector<std::size_t> get_encoder_widths(std::size_t input_width) const;
  std::vector<std::size_t> get_decoder_widths(std::size_t input_width) const;
  std::vector<std::size_t> get_adversary_widths() const;
  // Throws BadInput if training would exceed the memory limit.
  void check_memory(std::size_t input_width) const;

  Variant variant;
  nn::BackendOptions backend;

  std::size_t top_values;
  std::vector<std::size_t> encoder_layers;
  std::size_t latent;
  std::vector<std::size_t> decoder_layers;
  double dropout;
  double initial_gain;

  std::size_t interval;
  double interval_growth;
  std::size_t updates;
  std::size_t window;
  std::size_t steps;
  std::size_t batch;
  double learning_rate;
  double decay;
  double momentum;

  double prior_variance = 1;
  double prior_weight = 0;
  std::vector<std::size_t> adversary_layers;
  std::size_t adversary_steps = 0;
  bool separate_phases = false;
  bool centre = false;
  double instance_noise = 0;
  double gradient_penalty = 0;
  bool synthetic_corruption = false;
};

}  // namespace dialgym::autoencoders
