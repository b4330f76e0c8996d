#include "model.hpp"

#include <cmath>
#include <optional>

#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>
#include <c10/core/InferenceMode.h>

#include "losses.hpp"
#include "network.hpp"
#include "nn/libtorch/adam.hpp"

namespace dialgym::autoencoders {
namespace {

using nn::Activation;
using nn::concatenate_lists;
using nn::TorchAdam;

class TorchModel final : public Model {
 public:
  TorchModel(Config config, std::size_t width, std::uint64_t seed);
  TorchModel(const TorchModel&) = delete;
  TorchModel& operator=(const TorchModel&) = delete;

  void begin_update(std::uint64_t seed) override {
    backend_.activate(seed);
    random_ = Random(seed);
  }
  Losses train_step(const Batch& batch, double learning_rate) override;
  void end_update(BatchSampler& sampler) override;

  nn::Mlp freeze_encoder() const override { return encoder_.freeze(config_.latent); }
  nn::Mlp freeze_decoder() const override { return decoder_.freeze(width_); }

  void save(Writer& writer) const override { nn::save_tensors(writer, get_state()); }
  void load(Reader& reader) override { nn::load_tensors(reader, get_state()); }

 private:
  struct Adversary {
    Network network;
    TorchAdam optimiser;
  };

  // A sample of the Gaussian posterior, by the reparameterisation trick.
  struct LatentSample {
    Tensor latent;
    Tensor offset;  // From the mean, and the derivative with respect to the log deviation. Undefined if deterministic.
  };

  Tensor wrap_rows(const std::vector<float>& values, std::size_t width) const {
    const auto column_count = static_cast<std::int64_t>(width);
    return backend_.wrap_floats(values, {std::ssize(values) / column_count, column_count});
  }
  // The columns of the latent's mean, in the encoder's outputs, output weights or output biases.
  Tensor select_mean_columns(const Tensor& tensor) const;
  // With encoder.centre, it first centres the means in `posterior`.
  LatentSample sample_latent(const Tensor& posterior, const Tensor& weights);
  // From a loss's gradient with respect to the latent, to that with respect to the encoder's output.
  Tensor backpropagate_sample(const LatentSample& sample, Tensor latent_gradient, const Tensor& weights) const;
  std::vector<Tensor> compute_encoder_gradients(Network::Pass& pass, const Tensor& output_gradient) const;

  // `signs` is 1 for a row that counts as a sample of the prior, and -1 for the others.
  Loss compute_score_loss(const Tensor& scores, const Tensor& signs, const Tensor& weights) const;
  // Trains the adversary to distinguish `latent` from samples of the prior, and returns its last loss.
  double train_adversary(Adversary& adversary, const Tensor& latent, const Tensor& weights, double learning_rate);
  // The encoder's adversarial loss, with its gradient with respect to `latent`.
  Loss compute_generator_loss(const Network& adversary, const Tensor& latent, const Tensor& weights) const;
  std::vector<Tensor> get_state() const;

  Config config_;
  std::size_t width_;
  nn::Backend backend_;
  Random random_;  // Seeded for each update, so it is not saved.
  Network encoder_;
  Network decoder_;
  TorchAdam optimiser_;
  std::optional<Adversary> adversary_;
  std::optional<TorchAdam> regulariser_optimiser_;  // With separate phases.
};

TorchModel::TorchModel(Config config, std::size_t width, std::uint64_t seed)
    : config_(std::move(config)),
      width_(width),
      backend_(config_.backend, seed),
      encoder_(backend_, config_.get_encoder_widths(width), Activation::tanh, Density::sparse),
      decoder_(backend_, config_.get_decoder_widths(width), Activation::tanh),
      optimiser_(concatenate_lists(encoder_.parameters(), decoder_.parameters()), config_.momentum, adam_beta2) {
  select_mean_columns(encoder_.output_weights()).mul_(config_.initial_gain);
  decoder_.parameters().front().detach().div_(config_.initial_gain);
  if (config_.variant.is_gaussian()) {
    encoder_.output_biases().detach().chunk(2)[1].fill_(initial_log_deviation);
  }
  if (config_.variant.has_adversary()) {
    const Network network(backend_, config_.get_adversary_widths(), Activation::relu);
    adversary_ = {network, TorchAdam(network.parameters(), config_.momentum, adam_beta2)};
  }
  if (config_.separate_phases) regulariser_optimiser_.emplace(encoder_.parameters(), config_.momentum, adam_beta2);
}

Tensor TorchModel::select_mean_columns(const Tensor& tensor) const {
  return tensor.detach().narrow(-1, 0, static_cast<std::int64_t>(config_.latent));
}

void TorchModel::end_update(BatchSampler& sampler) {
  if (!config_.centre) return;
  const c10::InferenceMode inference_mode;
  // The biases cancel the last batch's mean. Averaging over several batches estimates the mean better.
  constexpr int batch_count = 16;
  const Tensor biases = select_mean_columns(encoder_.output_biases());
  for (int count = 1; count <= batch_count; ++count) {
    const Batch& batch = sampler.sample_batch();
    const Tensor mean = select_mean_columns(encoder_.run_forward_pass(wrap_rows(batch.inputs, width_)).output);
    biases.sub_(multiply_matrices(wrap_rows(batch.weights, 1).t(), mean).squeeze(0), 1.0 / count);
  }
}

TorchModel::LatentSample TorchModel::sample_latent(const Tensor& posterior, const Tensor& weights) {
  const std::vector<Tensor> halves = posterior.chunk(2, 1);
  const Tensor& mean = halves[0];
  if (config_.centre) {
    const Tensor centre = multiply_matrices(weights.t(), mean).squeeze(0);
    mean.sub_(centre);
    // The shift is folded into the biases, so that encoding needs no batch statistics.
    select_mean_columns(encoder_.output_biases()).sub_(centre);
  }
  const Tensor offset = sample_normal_like(mean, 1, random_).mul_(halves[1].contiguous().exp());
  return {mean.add(offset), offset};
}

Tensor TorchModel::backpropagate_sample(const LatentSample& sample, Tensor latent_gradient,
                                        const Tensor& weights) const {
  if (!sample.offset.defined()) return latent_gradient;
  const Tensor log_deviation_gradient = latent_gradient.mul(sample.offset);
  if (config_.centre) latent_gradient = latent_gradient.addcmul(weights, latent_gradient.sum(0), -1);
  return at::cat({latent_gradient, log_deviation_gradient}, 1);
}

std::vector<Tensor> TorchModel::compute_encoder_gradients(Network::Pass& pass, const Tensor& output_gradient) const {
  encoder_.backpropagate(pass, output_gradient);
  return encoder_.compute_parameter_gradients(pass);
}

Losses TorchModel::train_step(const Batch& batch, double learning_rate) {
  const c10::InferenceMode inference_mode;
  const Tensor weights = wrap_rows(batch.weights, 1);
  Losses losses;

  Network::Pass encoder_pass = encoder_.run_forward_pass(wrap_rows(batch.inputs, width_), config_.dropout, random_());
  const LatentSample sample = config_.variant.is_gaussian() ? sample_latent(encoder_pass.output, weights)
                                                            : LatentSample{.latent = encoder_pass.output};
  Loss regulariser;  // Its gradient is with respect to the encoder's output.
  if (adversary_) {
    // Noise makes the two distributions overlap, so that the adversary cannot separate them perfectly.
    const Tensor noisy_latent =
        config_.instance_noise > 0
            ? sample_normal_like(sample.latent, config_.instance_noise, random_).add_(sample.latent)
            : sample.latent;
    Adversary& adversary = *adversary_;
    losses.adversary = train_adversary(adversary, noisy_latent, weights, learning_rate);
    regulariser = compute_generator_loss(adversary.network, noisy_latent, weights);
    regulariser.gradient = backpropagate_sample(sample, regulariser.gradient, weights);
  } else if (config_.variant.is_gaussian()) {
    regulariser = compute_kl_divergence(encoder_pass.output, config_.prior_variance, weights);
  }
  losses.regulariser = regulariser.value;

  Network::Pass decoder_pass = decoder_.run_forward_pass(sample.latent);
  const Loss reconstruction =
      compute_squared_error(decoder_pass.output, wrap_rows(batch.get_targets(), width_), weights);
  losses.reconstruction = reconstruction.value;
  decoder_.backpropagate(decoder_pass, reconstruction.gradient);
  const Tensor output_gradient = backpropagate_sample(sample, decoder_.compute_input_gradient(decoder_pass), weights);

  // Every gradient is computed before a step changes the encoder's weights.
  std::vector<Tensor> regulariser_gradients;
  if (regulariser_optimiser_) {
    regulariser_gradients = compute_encoder_gradients(encoder_pass, regulariser.gradient);
  } else if (regulariser.gradient.defined()) {
    output_gradient.add_(regulariser.gradient, config_.prior_weight);
  }
  optimiser_.step(concatenate_lists(compute_encoder_gradients(encoder_pass, output_gradient),
                                    decoder_.compute_parameter_gradients(decoder_pass)),
                  learning_rate);
  if (regulariser_optimiser_) regulariser_optimiser_->step(regulariser_gradients, learning_rate * config_.prior_weight);
  return losses;
}

Loss TorchModel::compute_score_loss(const Tensor& scores, const Tensor& signs, const Tensor& weights) const {
  return config_.variant.regulariser == Regulariser::critic ? compute_wasserstein_loss(scores, signs, weights)
                                                            : compute_cross_entropy(scores, signs, weights);
}

double TorchModel::train_adversary(Adversary& adversary, const Tensor& latent, const Tensor& weights,
                                   double learning_rate) {
  const Network& network = adversary.network;
  const double prior_deviation = std::hypot(std::sqrt(config_.prior_variance), config_.instance_noise);
  const Tensor ones = at::ones_like(weights);
  const Tensor signs = at::cat({ones.neg(), ones});
  const Tensor pair_weights = at::cat({weights, weights});
  Loss loss;
  for (std::size_t step = 0; step < config_.adversary_steps; ++step) {
    const Tensor prior = sample_normal_like(latent, prior_deviation, random_);
    Network::Pass pass = network.run_forward_pass(at::cat({latent, prior}));
    loss = compute_score_loss(pass.output, signs, pair_weights);
    network.backpropagate(pass, loss.gradient);
    std::vector<Tensor> gradients = network.compute_parameter_gradients(pass);
    if (config_.variant.regulariser == Regulariser::critic) {
      pass = network.run_forward_pass(prior.lerp(latent, backend_.sample_uniform(weights.sizes())));  // (4.5)
      network.backpropagate(pass, ones);
      const Loss penalty =
          compute_gradient_penalty(network.compute_input_gradient(pass), weights.mul(config_.gradient_penalty));
      loss.value += penalty.value;
      network.add_second_order_gradients(pass, penalty.gradient, gradients);
    }
    adversary.optimiser.step(gradients, learning_rate);
  }
  return loss.value;
}

Loss TorchModel::compute_generator_loss(const Network& adversary, const Tensor& latent, const Tensor& weights) const {
  Network::Pass pass = adversary.run_forward_pass(latent);
  const Loss loss = compute_score_loss(pass.output, at::ones_like(weights), weights);
  adversary.backpropagate(pass, loss.gradient);
  return {loss.value, adversary.compute_input_gradient(pass)};
}

std::vector<Tensor> TorchModel::get_state() const {
  std::vector<Tensor> state =
      concatenate_lists(concatenate_lists(encoder_.parameters(), decoder_.parameters()), optimiser_.get_state());
  if (adversary_)
    state.append_range(concatenate_lists(adversary_->network.parameters(), adversary_->optimiser.get_state()));
  if (regulariser_optimiser_) state.append_range(regulariser_optimiser_->get_state());
  return state;
}

}  // namespace

std::unique_ptr<Model> create_model(const Config& config, std::size_t input_width, std::uint64_t seed) {
  config.check_memory(input_width);
  return std::make_unique<TorchModel>(config, input_width, seed);
}

}  // namespace dialgym::autoencoders
