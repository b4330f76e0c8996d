// A linear layer and a softmax over tokens, for a batch of up to block_size hidden vectors.
#pragma once

#include <span>
#include <vector>

#include <dialgym/sequence.hpp>

#include "nn/simd_kernels.hpp"

namespace dialgym::nn {

// Stores the distributions of the last forward pass, so each thread needs its own instance.
class Softmax {
 public:
  // `weights` has a row for each token. Both spans must outlive this object.
  Softmax(std::span<const float> weights, std::span<const float> biases);

  // Row i becomes column i of the batch. At most block_size rows.
  void forward(std::span<const float* const> rows);

  float probability(std::size_t column, Token token) const {
    return exponentials_[static_cast<std::size_t>(token)][column] / sums_[column];
  }
  // Inverse transform sampling: `uniform` has a number in [0, 1] for each column.
  std::array<Token, block_size> sample_tokens(const Block& uniform) const;

  struct Gradients {
    double loss = 0;
    std::vector<float> rows, weights, biases;
  };
  // The loss is minus the sum of factors[i] * log p(targets[i] | row i).
  Gradients compute_gradients(std::span<const float> rows, std::span<const Token> targets,
                              std::span<const float> factors);

 private:
  std::span<const float> weights_, biases_;
  std::vector<Block> hidden_, exponentials_;
  Block sums_{};
};

}  // namespace dialgym::nn
