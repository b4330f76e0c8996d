// Autograd's gradients, and Adam (Kingma and Ba 2015) through LibTorch's fused kernel, which torch::optim does not use.
#pragma once

#include <vector>

#include "nn/libtorch/backend.hpp"

namespace dialgym::nn {

// The gradients of the scalar `loss` with respect to `inputs`. The flags are those of torch::autograd::grad.
std::vector<Tensor> compute_gradients(const Tensor& loss, const std::vector<Tensor>& inputs, bool retain_graph = false,
                                      bool create_graph = false);

class TorchAdam {
 public:
  explicit TorchAdam(std::vector<Tensor> parameters, double beta1 = 0.9, double beta2 = 0.999);

  void step(std::vector<Tensor> gradients, double learning_rate);
  void minimise(const Tensor& loss, double learning_rate);

  // The step count and the moments, for save_tensors and load_tensors.
  std::vector<Tensor> get_state() const;

 private:
  std::vector<Tensor> parameters_;
  std::vector<Tensor> first_moments_;
  std::vector<Tensor> second_moments_;
  Tensor step_count_;
  double beta1_;
  double beta2_;
};

}  // namespace dialgym::nn
