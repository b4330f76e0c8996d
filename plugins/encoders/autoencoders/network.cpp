#include "network.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tanh_backward.h>
#include <ATen/ops/threshold_backward.h>

#include "cpu_kernels.hpp"

namespace dialgym::autoencoders {
namespace {

bool is_supported_by_cpu_kernels(const Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && at::get_num_threads() == 1;
}

MatrixView view_matrix(const Tensor& matrix) {
  return {matrix.const_data_ptr<float>(), matrix.size(0), matrix.size(1), matrix.stride(0), matrix.stride(1)};
}

// `tensor` is contiguous, float32 and on the CPU.
std::span<float> view_values(const Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

Tensor sample_dropout_mask_like(const Tensor& like, double dropout, Random& random) {
  const Tensor mask = at::empty(like.sizes());
  fill_dropout_mask(view_values(mask), static_cast<float>(dropout), random);
  return mask.to(like.options());
}

// In place. `values` is contiguous.
void apply_activation(nn::Activation activation, const Tensor& values) {
  if (activation == nn::Activation::relu) {
    values.relu_();
  } else if (is_supported_by_cpu_kernels(values)) {
    apply_tanh(view_values(values));
  } else {
    values.tanh_();
  }
}

}  // namespace

Tensor multiply_matrices(const Tensor& left, const Tensor& right, const Tensor& biases, Density left_density) {
  if (!is_supported_by_cpu_kernels(left)) return biases.defined() ? biases.addmm(left, right) : left.mm(right);
  Tensor output = at::empty({left.size(0), right.size(1)});
  const auto multiply =
      left_density == Density::sparse && right.stride(1) == 1 ? multiply_sparse_matrix : multiply_dense_matrices;
  multiply(view_matrix(left), view_matrix(right), biases.defined() ? biases.const_data_ptr<float>() : nullptr,
           output.data_ptr<float>());
  return output;
}

Tensor sample_normal_like(const Tensor& like, double deviation, Random& random) {
  const Tensor samples = at::empty(like.sizes());
  fill_normal(view_values(samples), static_cast<float>(deviation), random);
  return samples.to(like.device());
}

Network::Network(nn::Backend& backend, const std::vector<std::size_t>& widths, nn::Activation activation,
                 Density input_density)
    : TorchMlp(backend, widths, activation), input_density_(input_density) {}

Network::Pass Network::run_forward_pass(const Tensor& input, double dropout, std::uint64_t dropout_seed) const {
  Random random(dropout_seed);
  const at::ScalarType type = select_matmul_type(input);
  Pass pass{.layers = std::vector<LayerPass>(parameters().size() / 2)};
  Tensor values = input.to(type);
  for (std::size_t index = 0; index < pass.layers.size(); ++index) {
    LayerPass& layer = pass.layers[index];
    if (index > 0) apply_activation(activation(), values);
    layer = {.weights = parameters()[2 * index].to(type), .activations = values, .input = values};
    if (index > 0 && dropout > 0) {
      layer.dropout_mask = sample_dropout_mask_like(values, dropout, random);
      layer.input = values.mul(layer.dropout_mask);
    }
    values =
        multiply_matrices(layer.input, layer.weights, parameters()[(2 * index) + 1].to(type), get_input_density(index));
  }
  pass.output = values.to(at::kFloat);
  return pass;
}

Tensor Network::apply_activation_derivative(const LayerPass& layer, const Tensor& values) const {
  const Tensor masked = layer.dropout_mask.defined() ? values.mul(layer.dropout_mask) : values;
  return activation() == nn::Activation::tanh ? at::tanh_backward(masked, layer.activations)
                                              : at::threshold_backward(masked, layer.activations, 0);
}

void Network::backpropagate(Pass& pass, const Tensor& output_gradient) const {
  pass.layers.back().output_gradient = output_gradient.to(pass.layers.back().weights.scalar_type());
  for (std::size_t index = pass.layers.size() - 1; index > 0; --index) {
    const LayerPass& layer = pass.layers[index];
    pass.layers[index - 1].output_gradient =
        apply_activation_derivative(layer, multiply_matrices(layer.output_gradient, layer.weights.t()));
  }
}

Tensor Network::compute_input_gradient(const Pass& pass) const {
  return multiply_matrices(pass.layers.front().output_gradient, pass.layers.front().weights.t()).to(at::kFloat);
}

std::vector<Tensor> Network::compute_parameter_gradients(const Pass& pass) const {
  std::vector<Tensor> gradients;
  for (std::size_t index = 0; index < pass.layers.size(); ++index) {
    const LayerPass& layer = pass.layers[index];
    gradients.push_back(
        multiply_matrices(layer.input.t(), layer.output_gradient, {}, get_input_density(index)).to(at::kFloat));
    gradients.push_back(layer.output_gradient.sum(0).to(at::kFloat));
  }
  return gradients;
}

void Network::add_second_order_gradients(const Pass& pass, const Tensor& direction,
                                         std::vector<Tensor>& gradients) const {
  // ReLU's derivative is piecewise constant, so the sum is linear in each weight matrix and independent of the biases.
  Tensor tangent = direction.to(pass.layers.front().weights.scalar_type());
  for (std::size_t index = 0; index < pass.layers.size(); ++index) {
    const LayerPass& layer = pass.layers[index];
    if (index > 0)
      tangent = apply_activation_derivative(layer, multiply_matrices(tangent, pass.layers[index - 1].weights));
    gradients[2 * index].add_(multiply_matrices(tangent.t(), layer.output_gradient));
  }
}

}  // namespace dialgym::autoencoders
