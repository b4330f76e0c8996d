#include "nn/mlp.hpp"

#include <algorithm>
#include <stdexcept>

#include "nn/linear.hpp"

namespace dialgym::nn {

double count_mlp_parameters(const std::vector<std::size_t>& widths) {
  double count = 0;
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    count += static_cast<double>(widths[layer - 1] + 1) * static_cast<double>(widths[layer]);
  }
  return count;
}

struct Mlp::Impl {
  std::vector<Linear> layers;
  Linear::Vector parameters;  // Eigen's storage is aligned for SIMD loads.
};

Mlp::Mlp(const std::vector<std::size_t>& widths, std::span<const float> parameters, Activation activation)
    : activation_(activation) {
  Impl impl{.parameters = Linear::Vector::Map(parameters.data(), std::ssize(parameters))};
  Linear layer;
  for (std::size_t index = 1; index < widths.size(); ++index) {
    layer = layer.create_next(static_cast<Eigen::Index>(widths[index]), static_cast<Eigen::Index>(widths[index - 1]));
    impl.layers.push_back(layer);
  }
  if (layer.end_offset() != std::ssize(parameters)) {
    throw std::invalid_argument("the MLP's parameter count does not match its widths");
  }
  impl_ = std::make_shared<const Impl>(std::move(impl));
}

void Mlp::forward(std::span<const float> input, std::span<float> output) const {
  const std::span parameters(impl_->parameters.data(), static_cast<std::size_t>(impl_->parameters.size()));
  Linear::Vector activations;
  Linear::Vector next_activations;
  impl_->layers.front().forward_sparse_sample(parameters, input, activations);
  for (const Linear& layer : std::span(impl_->layers).subspan(1)) {
    if (activation_ == Activation::tanh) {
      activations = activations.array().tanh();
    } else {
      apply_relu(activations);
    }
    layer.forward_sample(parameters, activations, next_activations);
    activations.swap(next_activations);
  }
  std::copy_n(activations.data(), output.size(), output.data());
}

}  // namespace dialgym::nn
