// A text CNN (Kim 2014): filters of several widths, max pooling over positions, and a linear output.
// Without pooling it classifies each window, as a PatchGAN does (Isola et al. 2017).
#pragma once

#include "config.hpp"
#include "nn/libtorch/backend.hpp"
#include "rollouts.hpp"

namespace dialgym::cas_gan {

using nn::Backend;
using nn::Tensor;

class Discriminator {
 public:
  // The boundary is the highest token, and pads the windows at a sequence's start. `backend` must outlive this object.
  Discriminator(const AdversaryConfig& config, Token boundary, Backend& backend);

  // The log-odds that each sequence is real; without pooling, that each window of each sequence is.
  Tensor compute_logits(std::span<const Sequence> sequences, bool use_dropout) const;
  // Equation 6, with dropout and the L2 penalties.
  Tensor compute_loss(std::span<const Sequence> real, std::span<const Sequence> generated) const;

  const std::vector<Tensor>& parameters() const { return parameters_; }
  FrozenDiscriminator freeze() const;

 private:
  // The weights of each width follow, with the rows of the window's last token first.
  enum Parameter { embeddings, biases, output_weights, output_bias, first_filters };
  static constexpr std::int64_t units = discriminator_units;

  AdversaryConfig config_;
  Token boundary_;
  Backend* backend_;
  std::vector<Tensor> parameters_;
};

}  // namespace dialgym::cas_gan
