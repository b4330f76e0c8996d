// An MLP with explicit backpropagation. On networks this small, autograd's bookkeeping costs as much as the arithmetic.
#pragma once

#include <cstddef>
#include <vector>

#include <dialgym/random.hpp>

#include "nn/libtorch/mlp.hpp"

namespace dialgym::autoencoders {

using at::Tensor;

// Whether most entries of a product's left matrix are 0. It affects only speed and rounding.
enum class Density { dense, sparse };

// left * right, plus `biases` in each row if it is defined. It records no autograd graph.
Tensor multiply_matrices(const Tensor& left, const Tensor& right, const Tensor& biases = {},
                         Density left_density = Density::dense);

// Samples of N(0, deviation^2), with the shape and the device of `like`.
Tensor sample_normal_like(const Tensor& like, double deviation, Random& random);

// Each row of a matrix is one sample. Call the passes under c10::InferenceMode.
class Network : public nn::TorchMlp {
 public:
  struct LayerPass {
    Tensor weights;       // In the pass's precision. In float32 it aliases the parameter, which a step changes.
    Tensor activations;   // The layer's input before dropout.
    Tensor dropout_mask;  // Scaled to a mean of 1; undefined without dropout.
    Tensor input;
    Tensor output_gradient;  // With respect to the layer's affine output; set by backpropagate.
  };
  struct Pass {
    std::vector<LayerPass> layers;
    Tensor output;
  };

  // `backend` must outlive the network.
  Network(nn::Backend& backend, const std::vector<std::size_t>& widths, nn::Activation activation,
          Density input_density = Density::dense);

  // `dropout` is the probability of dropping a hidden unit; `dropout_seed` selects the units.
  Pass run_forward_pass(const Tensor& input, double dropout = 0, std::uint64_t dropout_seed = 0) const;
  // `output_gradient` is a loss's gradient with respect to `pass.output`. The functions below use the latest call's.
  void backpropagate(Pass& pass, const Tensor& output_gradient) const;

  Tensor compute_input_gradient(const Pass& pass) const;
  // In the order of parameters().
  std::vector<Tensor> compute_parameter_gradients(const Pass& pass) const;
  // Double backpropagation: adds the gradients of sum(compute_input_gradient(pass) * direction) to `gradients`, in the
  // order of parameters(). The activation must be ReLU, and the output gradient constant.
  void add_second_order_gradients(const Pass& pass, const Tensor& direction, std::vector<Tensor>& gradients) const;

 private:
  // Multiplies by the derivative of `layer.input` with respect to the previous layer's affine output.
  Tensor apply_activation_derivative(const LayerPass& layer, const Tensor& values) const;
  Density get_input_density(std::size_t layer_index) const {
    return layer_index == 0 ? input_density_ : Density::dense;
  }

  Density input_density_;
};

}  // namespace dialgym::autoencoders
