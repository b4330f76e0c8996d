#include "nn/libtorch/mlp.hpp"

#include <cmath>

namespace dialgym::nn {

TorchMlp::TorchMlp(Backend& backend, const std::vector<std::size_t>& widths, Activation activation)
    : backend_(&backend), activation_(activation) {
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const auto input_size = static_cast<std::int64_t>(widths[layer - 1]);
    const auto output_size = static_cast<std::int64_t>(widths[layer]);
    const double bound = std::sqrt(6 / static_cast<double>(input_size + output_size));  // Glorot and Bengio 2010.
    const Tensor weights = backend.sample_uniform({input_size, output_size}, -bound, bound);
    mean_weight_count_ += weights.numel() / (std::ssize(widths) - 1);
    parameters_.push_back(weights);
    parameters_.push_back(weights.new_zeros({output_size}));
  }
  for (const Tensor& parameter : parameters_) parameter.requires_grad_();
}

Tensor TorchMlp::forward(const Tensor& input) const {
  const at::ScalarType type = select_matmul_type(input);
  Tensor activations = input.to(type);
  for (std::size_t index = 0; index < parameters_.size(); index += 2) {
    if (index > 0) activations = activation_ == Activation::tanh ? activations.tanh_() : activations.relu_();
    activations = parameters_[index + 1].to(type).addmm(activations, parameters_[index].to(type));
  }
  return activations.to(at::kFloat);
}

Mlp TorchMlp::freeze(std::size_t output_count) const {
  const auto count = static_cast<std::int64_t>(output_count);
  return freeze_with_output_layer(output_weights().narrow(1, 0, count), output_biases().narrow(0, 0, count));
}

Mlp TorchMlp::freeze_with_output_layer(const Tensor& weights, const Tensor& biases) const {
  const std::vector<Tensor> tensors =
      concatenate_lists({parameters_.begin(), parameters_.end() - 2}, {weights, biases});
  std::vector widths{static_cast<std::size_t>(tensors.front().size(0))};
  for (std::size_t index = 1; index < tensors.size(); index += 2) {
    widths.push_back(static_cast<std::size_t>(tensors[index].numel()));
  }
  std::vector<float> values;
  values.reserve(static_cast<std::size_t>(count_mlp_parameters(widths)));
  for (const Tensor& tensor : tensors) values.append_range(to_vector(tensor));
  return {widths, values, activation_};
}

}  // namespace dialgym::nn
