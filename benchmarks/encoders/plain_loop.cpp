#include "plain_loop.hpp"

#undef AT_PER_OPERATOR_HEADERS

#include <ctime>
#include <ranges>

#include <torch/nn/init.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>
#include <torch/utils.h>

namespace dialgym::autoencoders {
namespace {

using torch::Tensor;
using torch::optim::Adam;

template <class Activation>
torch::nn::Sequential create_mlp(std::size_t inputs, std::vector<std::size_t> widths, std::size_t outputs,
                                 double dropout = 0) {
  torch::nn::Sequential layers;
  widths.push_back(outputs);
  for (const std::size_t width : widths) {
    if (!layers->is_empty()) {
      layers->push_back(Activation());
      if (dropout > 0) layers->push_back(torch::nn::Dropout(dropout));
    }
    torch::nn::Linear layer(std::exchange(inputs, width), width);
    torch::nn::init::xavier_uniform_(layer->weight);
    torch::nn::init::zeros_(layer->bias);
    layers->push_back(layer);
  }
  return layers;
}

Tensor to_tensor(const std::vector<std::vector<float>>& rows) {
  return torch::tensor(rows | std::views::join | std::ranges::to<std::vector>()).view({std::ssize(rows), -1});
}

void take_gradient_step(Adam& optimiser, const Tensor& loss, double rate) {
  optimiser.param_groups().front().options().set_lr(rate);
  optimiser.zero_grad();
  loss.backward();
  optimiser.step();
}

}  // namespace

TrainingResult train_baseline(const Config& config, const std::vector<std::vector<float>>& rows,
                              const std::vector<std::vector<float>>& held_out_rows, std::uint64_t seed) {
  torch::manual_seed(seed);
  torch::set_num_threads(1);
  const bool adversarial = config.variant.has_adversary();
  const std::size_t width = rows.front().size();
  const auto latent = static_cast<std::int64_t>(config.latent);
  auto encoder =
      create_mlp<torch::nn::Tanh>(width, config.encoder_layers, config.latent * (adversarial ? 2 : 1), config.dropout);
  auto decoder = create_mlp<torch::nn::Tanh>(config.latent, config.decoder_layers, width);
  auto discriminator = create_mlp<torch::nn::ReLU>(config.latent, config.adversary_layers, 1);
  if (adversarial) encoder->parameters().back().detach().narrow(0, latent, latent).fill_(initial_log_deviation);
  encoder->parameters().rbegin()[1].detach().narrow(0, 0, latent).mul_(config.initial_gain);
  decoder->parameters().front().detach().div_(config.initial_gain);
  std::vector<Tensor> parameters = encoder->parameters();
  parameters.append_range(decoder->parameters());
  const auto adam = torch::optim::AdamOptions().betas({config.momentum, adam_beta2});
  Adam optimiser(parameters, adam);
  Adam generator_optimiser(encoder->parameters(), adam);
  Adam discriminator_optimiser(discriminator->parameters(), adam);
  const auto sample_latent = [&](const Tensor& input) {
    Tensor output = encoder->forward(input);
    if (!adversarial) return output;
    const std::vector<Tensor> halves = output.chunk(2, 1);
    return (config.centre ? halves[0] - halves[0].mean(0) : halves[0]) +
           (halves[1].exp() * torch::randn_like(halves[0]));
  };
  const auto compute_discriminator_loss = [&](const Tensor& points, double label) {
    const Tensor logits = discriminator->forward(
        config.instance_noise > 0 ? points + (config.instance_noise * torch::randn_like(points)) : points);
    return torch::binary_cross_entropy_with_logits(logits, torch::full_like(logits, label));
  };

  const Tensor data = to_tensor(rows);
  const std::clock_t start = std::clock();
  std::vector<Tensor> batches;
  for (std::size_t step = 0; step < config.steps; ++step) {
    if (batches.empty()) batches = torch::randperm(data.size(0)).split(static_cast<std::int64_t>(config.batch));
    const Tensor input = data.index_select(0, batches.front());
    batches.erase(batches.begin());
    const double rate =
        config.learning_rate * std::exp(-config.decay * static_cast<double>(step) / static_cast<double>(config.steps));
    const Tensor latents = sample_latent(input);
    Tensor loss = torch::mse_loss(decoder->forward(latents), input, at::Reduction::Sum) / input.size(0);
    if (adversarial) {
      take_gradient_step(
          discriminator_optimiser,
          compute_discriminator_loss(latents.detach(), 0) + compute_discriminator_loss(torch::randn_like(latents), 1),
          rate);
      if (!config.separate_phases) loss = loss + (config.prior_weight * compute_discriminator_loss(latents, 1));
    }
    take_gradient_step(optimiser, loss, rate);
    if (config.separate_phases) {
      take_gradient_step(generator_optimiser, compute_discriminator_loss(sample_latent(input), 1),
                         rate * config.prior_weight);
    }
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

  encoder->eval();
  const Tensor held_out = to_tensor(held_out_rows);
  Tensor means = encoder->forward(held_out).narrow(1, 0, latent);
  if (config.centre) means = means - encoder->forward(data).narrow(1, 0, latent).mean(0);
  const Tensor reconstruction = decoder->forward(means);
  return {seconds, (reconstruction - held_out).square().sum(1).mean().item<double>()};
}

}  // namespace dialgym::autoencoders
