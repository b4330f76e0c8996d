// The losses of Dialektakis (2020), chapter 4, under its equation numbers, with their gradients.
// Each row of a matrix is one sample, and `weights` is a column with each row's weight in the loss.
#pragma once

#include <ATen/core/Tensor.h>

namespace dialgym::autoencoders {

using at::Tensor;

struct Loss {
  double value = 0;
  Tensor gradient;  // With respect to the function's first parameter.
};

// (4.1) and (4.7): |x - y|^2.
Loss compute_squared_error(const Tensor& reconstruction, const Tensor& target, const Tensor& weights);

// (4.2), where the discriminator's prediction is a = sigmoid(logit). `signs` is 1 where y is 1, and -1 where y is 0.
Loss compute_cross_entropy(const Tensor& logits, const Tensor& signs, const Tensor& weights);

// The first two terms of (4.4), with the same `signs`: the latent's score minus the prior's.
Loss compute_wasserstein_loss(const Tensor& scores, const Tensor& signs, const Tensor& weights);

// The last term of (4.4): (|grad D(x)| - 1)^2.
Loss compute_gradient_penalty(const Tensor& critic_gradient, const Tensor& weights);

// (4.3): KL(N(mean, deviation^2) || N(0, prior_variance)). A row of `posterior` has the means, then the log deviations.
Loss compute_kl_divergence(const Tensor& posterior, double prior_variance, const Tensor& weights);

}  // namespace dialgym::autoencoders
