#include "losses.hpp"

#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/log_sigmoid.h>

namespace dialgym::autoencoders {
namespace {

// Of two contiguous tensors of the same shape.
double compute_inner_product(const Tensor& first, const Tensor& second) {
  return first.view(-1).dot(second.view(-1)).item<double>();
}

}  // namespace

Loss compute_squared_error(const Tensor& reconstruction, const Tensor& target, const Tensor& weights) {
  const Tensor residuals = reconstruction.sub(target);
  const Tensor gradient = residuals.mul(weights.add(weights));
  return {compute_inner_product(residuals, gradient) / 2, gradient};
}

Loss compute_cross_entropy(const Tensor& logits, const Tensor& signs, const Tensor& weights) {
  // ln(1 - a) is log_sigmoid(-logit), which stays finite for any logit.
  const Tensor margins = logits.mul(signs);
  return {-compute_inner_product(at::log_sigmoid(margins), weights),
          margins.neg().sigmoid_().mul_(signs).mul_(weights).neg_()};
}

Loss compute_wasserstein_loss(const Tensor& scores, const Tensor& signs, const Tensor& weights) {
  const Tensor gradient = weights.mul(signs).neg_();
  return {compute_inner_product(scores, gradient), gradient};
}

Loss compute_gradient_penalty(const Tensor& critic_gradient, const Tensor& weights) {
  const Tensor norms = at::linalg_vector_norm(critic_gradient, 2, 1, /*keepdim=*/true);
  const Tensor excess = norms.sub(1);
  // The norm has no derivative at 0; its subgradient 0 is used there.
  const Tensor factors = excess.mul(weights).mul_(2).div_(norms).masked_fill_(norms.eq(0), 0);
  return {compute_inner_product(excess.square(), weights), critic_gradient.mul(factors)};
}

Loss compute_kl_divergence(const Tensor& posterior, double prior_variance, const Tensor& weights) {
  const std::vector<Tensor> halves = posterior.chunk(2, 1);
  const Tensor& mean = halves[0];
  const Tensor& log_deviation = halves[1];
  const Tensor variance_ratio = log_deviation.mul(2).exp_().div_(prior_variance);
  const Tensor scaled_mean = mean.div(prior_variance);
  const Tensor terms =
      variance_ratio.addcmul(mean, scaled_mean).sub_(log_deviation, 2).add_(std::log(prior_variance) - 1);
  return {compute_inner_product(terms.sum(1), weights) / 2,
          at::cat({scaled_mean, variance_ratio.sub(1)}, 1).mul_(weights)};
}

}  // namespace dialgym::autoencoders
