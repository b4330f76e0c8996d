// MLP inference for one sample at a time, on Eigen. LibTorch's dispatch would cost more than the arithmetic.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace dialgym::nn {

enum class Activation { tanh, relu };

// Weights and biases. `widths` runs from the input layer to the output layer.
double count_mlp_parameters(const std::vector<std::size_t>& widths);

// Immutable; copies share the parameters. The output layer is linear.
class Mlp {
 public:
  // `parameters` has, for each layer, a row of weights per input and then the biases.
  Mlp(const std::vector<std::size_t>& widths, std::span<const float> parameters, Activation activation);

  // Thread-safe, and independent of the arguments' alignment. Zeros in `input` are skipped.
  void forward(std::span<const float> input, std::span<float> output) const;

 private:
  struct Impl;  // Keeps Eigen out of this header.
  std::shared_ptr<const Impl> impl_;
  Activation activation_;
};

}  // namespace dialgym::nn
