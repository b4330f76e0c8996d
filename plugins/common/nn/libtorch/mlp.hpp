// A trainable MLP on LibTorch. Its output layer is linear.
#pragma once

#include <cstddef>
#include <vector>

#include "nn/libtorch/backend.hpp"
#include "nn/mlp.hpp"

namespace dialgym::nn {

class TorchMlp {
 public:
  // `widths` runs from the input layer to the output layer. `backend` must outlive the MLP.
  TorchMlp(Backend& backend, const std::vector<std::size_t>& widths, Activation activation);

  // One row per sample; the result is float32.
  Tensor forward(const Tensor& input) const;

  // Each layer's weights (inputs by outputs), then its biases.
  const std::vector<Tensor>& parameters() const { return parameters_; }
  const Tensor& output_weights() const { return parameters_[parameters_.size() - 2]; }
  const Tensor& output_biases() const { return parameters_.back(); }

  // A copy of the current weights for inference, which computes the first `output_count` outputs.
  Mlp freeze(std::size_t output_count) const;
  // The same, with the output layer replaced.
  Mlp freeze_with_output_layer(const Tensor& weights, const Tensor& biases) const;

 protected:
  Activation activation() const { return activation_; }
  // The precision of the matrix products on `input`.
  at::ScalarType select_matmul_type(const Tensor& input) const {
    return backend_->select_matmul_type(input.size(0) * mean_weight_count_);
  }

 private:
  Backend* backend_;
  Activation activation_;
  std::vector<Tensor> parameters_;
  std::int64_t mean_weight_count_ = 0;  // Per layer.
};

}  // namespace dialgym::nn
