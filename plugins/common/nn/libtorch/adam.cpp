#include "nn/libtorch/adam.hpp"

#include <ATen/ops/_fused_adam.h>
#include <torch/csrc/autograd/autograd.h>

namespace dialgym::nn {

std::vector<Tensor> compute_gradients(const Tensor& loss, const std::vector<Tensor>& inputs, bool retain_graph,
                                      bool create_graph) {
  return torch::autograd::grad({loss}, inputs, {}, retain_graph, create_graph);
}

TorchAdam::TorchAdam(std::vector<Tensor> parameters, double beta1, double beta2)
    : parameters_(std::move(parameters)), step_count_(parameters_.front().new_zeros({})), beta1_(beta1), beta2_(beta2) {
  for (const Tensor& parameter : parameters_) {
    first_moments_.push_back(parameter.new_zeros(parameter.sizes()));
    second_moments_.push_back(parameter.new_zeros(parameter.sizes()));
  }
}

void TorchAdam::step(std::vector<Tensor> gradients, double learning_rate) {
  const c10::NoGradGuard no_grad;
  // The fused kernel assumes that each gradient has its parameter's memory layout.
  for (Tensor& gradient : gradients) gradient = gradient.contiguous();
  step_count_.add_(1);
  at::_fused_adam_(parameters_, gradients, first_moments_, second_moments_, {},
                   std::vector(parameters_.size(), step_count_), learning_rate, beta1_, beta2_, /*weight_decay=*/0,
                   /*eps=*/1e-8, /*amsgrad=*/false, /*maximize=*/false);
}

void TorchAdam::minimise(const Tensor& loss, double learning_rate) {
  step(compute_gradients(loss, parameters_), learning_rate);
}

std::vector<Tensor> TorchAdam::get_state() const {
  return concatenate_lists(concatenate_lists({step_count_}, first_moments_), second_moments_);
}

}  // namespace dialgym::nn
