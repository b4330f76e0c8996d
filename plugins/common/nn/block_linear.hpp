// A fully connected layer with `block_size` outputs, with its forward and backward passes. Each block is one sample,
// whose result depends neither on the other samples nor on the processor.
#pragma once

#include <cstddef>
#include <span>

#include <dialgym/random.hpp>

#include "nn/simd_kernels.hpp"

namespace dialgym::nn {

std::span<const float> as_floats(std::span<const Block> blocks);
std::span<float> as_writable_floats(std::span<Block> blocks);

// Owns no parameters. It addresses a network's parameter blocks: from `offset`, a block of weights for each input, and
// then the biases. A gradient has the same layout.
struct BlockLinear {
  using Parameters = std::span<const Block>;

  std::size_t input_size = 0;
  std::size_t offset = 0;

  constexpr std::size_t bias_offset() const { return offset + input_size; }
  constexpr std::size_t end_offset() const { return bias_offset() + 1; }
  // The layer whose parameters follow this one's.
  constexpr BlockLinear create_next(std::size_t next_input_size = block_size) const {
    return {next_input_size, end_offset()};
  }

  // Draws uniform weights of variance gain^2 / input_size.
  void initialise(std::span<Block> parameters, double gain, Random& random) const;

  // `input` has `input_size` floats for each block of `output`.
  void add_forward(Parameters parameters, std::span<const float> input, std::span<Block> output) const;
  void add_parameter_gradient(std::span<const float> input, std::span<const Block> output_gradient,
                              std::span<Block> gradient) const;
  // Only if `input_size` is `block_size`.
  void add_input_gradient(Parameters parameters, std::span<const Block> output_gradient,
                          std::span<Block> input_gradient) const;
};

// target += factor * source.
inline void add_scaled(const Block& source, float factor, Block& target) {
  const Block copy = source;  // It cannot alias, so the loop vectorises.
  for (std::size_t unit = 0; unit < block_size; ++unit) target[unit] += factor * copy[unit];
}

void apply_relu(std::span<Block> activations);
// Zeroes the gradient of each unit that the ReLU clipped.
void backward_relu(std::span<const Block> activations, std::span<Block> gradient);

}  // namespace dialgym::nn
