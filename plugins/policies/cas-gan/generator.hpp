// The trainable generator: embeddings, a graph convolution, an LSTM and a softmax over the next token.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "config.hpp"
#include "graph.hpp"
#include "nn/libtorch/backend.hpp"

namespace dialgym::cas_gan {

using nn::Backend;
using nn::LanguageModel;
using nn::Tensor;

class Generator {
 public:
  // The backend must outlive the generator.
  Generator(const GeneratorConfig& config, const Vocabulary& vocabulary, Backend& backend);

  struct Output {
    Tensor hidden;   // The hidden state before each token; the sequences are concatenated.
    Tensor penalty;  // Equation 1's second term on the input graphs, divided by the row count of `hidden`.
  };
  // No sequence may be empty.
  Output forward(std::span<const Sequence> sequences) const;
  Tensor compute_logits(const Tensor& hidden) const;
  // Minus the sum of factors[i] * log p(targets[i] | hidden[i]). Faster than LibTorch for a large vocabulary.
  Tensor compute_loss(const Tensor& hidden, std::span<const Token> targets, std::span<const float> factors) const;

  const SequenceShape& shape() const { return shape_; }
  const std::vector<Tensor>& parameters() const { return parameters_; }

  // The values of each parameter.
  using Snapshot = std::vector<std::vector<float>>;
  Snapshot create_snapshot() const;
  void restore_snapshot(const Snapshot& snapshot);
  // Divides the logits by `temperature`.
  static Snapshot apply_temperature(Snapshot snapshot, double temperature);
  LanguageModel freeze(const Snapshot& snapshot) const;
  LanguageModel freeze() const { return freeze(create_snapshot()); }

 private:
  enum Parameter { embeddings, gates, gate_biases, outputs, output_biases, convolution };

  // `inputs` start with the boundary token. Returns the convolution's outputs and the sum of their Laplacian forms.
  std::pair<Tensor, Tensor> convolve(std::span<const Sequence> sequences, const Tensor& inputs) const;

  GeneratorConfig config_;
  SequenceShape shape_;
  std::shared_ptr<const Graph> graph_;  // Or null.
  Backend* backend_;
  std::vector<Tensor> parameters_;
};

}  // namespace dialgym::cas_gan
