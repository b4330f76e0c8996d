#include "discriminator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ATen/ops/cat.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/softplus.h>
#include <c10/core/GradMode.h>

namespace dialgym::cas_gan {

Discriminator::Discriminator(const AdversaryConfig& config, Token boundary, Backend& backend)
    : config_(config), boundary_(boundary), backend_(&backend) {
  const auto widths = static_cast<std::int64_t>(config.widths);
  const auto filters = static_cast<std::int64_t>(config.filters);
  // A window's score has no pooling to discard the noise of its tokens' initial embeddings.
  const double embedding_deviation = config.scores_windows ? 0.1 : 0.3;
  parameters_ = {backend.sample_normal({boundary + 1, units}, embedding_deviation),
                 backend.sample_normal({widths * filters}, 0), backend.sample_normal({widths * filters}, 0.01),
                 backend.sample_normal({1}, 0)};
  for (std::int64_t width = 1; width <= widths; ++width) {
    parameters_.push_back(
        backend.sample_normal({width * units, filters}, 1 / std::sqrt(static_cast<double>(width * units))));
  }
  for (const Tensor& parameter : parameters_) parameter.requires_grad_();
}

Tensor Discriminator::compute_logits(std::span<const Sequence> sequences, bool use_dropout) const {
  const std::size_t length = std::ranges::max(sequences | std::views::transform(&Sequence::size));
  std::vector<std::int64_t> tokens;
  for (const Sequence& sequence : sequences) {
    for (std::size_t position = 0; position < (config_.scores_windows ? sequence.size() : length); ++position) {
      // A short sequence repeats its last window, which changes no maximum.
      const std::size_t end = std::min(position, sequence.size() - 1);
      for (std::size_t distance = 0; distance < config_.widths; ++distance) {
        tokens.push_back(distance <= end ? sequence[end - distance] : boundary_);
      }
    }
  }
  const auto window_count = static_cast<std::int64_t>(tokens.size() / config_.widths);
  const auto positions = static_cast<std::int64_t>(length);
  const at::ScalarType type = backend_->select_matmul_type(window_count * parameters_[first_filters].numel());
  const Tensor windows =
      parameters_[embeddings].index_select(0, backend_->wrap_indices(tokens).clone()).view({window_count, -1}).to(type);
  std::vector<Tensor> features_by_width;
  for (const Tensor& weights : std::span(parameters_).subspan(first_filters)) {
    Tensor filtered = windows.narrow(1, 0, weights.size(0)).mm(weights.to(type));
    if (!config_.scores_windows) {
      // With the filters innermost, pooling is vectorised.
      const Tensor image = filtered.view({std::ssize(sequences), 1, positions, -1}).permute({0, 3, 1, 2});
      filtered = at::max_pool2d(image, {1, positions}).flatten(1);
    }
    features_by_width.push_back(filtered);
  }
  Tensor features = at::cat(features_by_width, 1).to(at::kFloat).add(parameters_[biases]).relu();
  if (use_dropout && config_.dropout > 0) {
    features = features.mul(backend_->sample_uniform(features.sizes()).ge_(config_.dropout).div_(1 - config_.dropout));
  }
  return features.mv(parameters_[output_weights]).add(parameters_[output_bias]);
}

Tensor Discriminator::compute_loss(std::span<const Sequence> real, std::span<const Sequence> generated) const {
  const Tensor loss = at::softplus(compute_logits(real, true).neg())
                          .mean()
                          .add(at::softplus(compute_logits(generated, true)).mean())
                          .add(parameters_[output_weights].square().sum(), config_.l2);
  return config_.embedding_l2 > 0 ? loss.add(parameters_[embeddings].square().sum(), config_.embedding_l2) : loss;
}

FrozenDiscriminator Discriminator::freeze() const {
  const c10::NoGradGuard no_grad;
  std::vector<Tensor> blocks;
  for (std::size_t distance = 0; distance < config_.widths; ++distance) {
    for (const Tensor& weights : std::span(parameters_).subspan(first_filters + distance)) {
      blocks.push_back(weights.narrow(0, static_cast<std::int64_t>(distance) * units, units));
    }
  }
  const Tensor weights = at::cat(blocks, 1);
  FrozenDiscriminator discriminator{config_.widths,
                                    config_.filters,
                                    boundary_,
                                    std::vector<float>(static_cast<std::size_t>((boundary_ + 1) * weights.size(1))),
                                    nn::to_vector(parameters_[output_weights]),
                                    parameters_[output_bias].item<float>(),
                                    config_.scores_windows};
  const Tensor table = backend_->wrap_floats(discriminator.table, {boundary_ + 1, weights.size(1)});
  table.addmm_(parameters_[embeddings], weights).narrow(1, 0, parameters_[biases].size(0)).add_(parameters_[biases]);
  return discriminator;
}

}  // namespace dialgym::cas_gan
