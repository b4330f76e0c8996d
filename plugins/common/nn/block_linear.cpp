#include "nn/block_linear.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <xsimd/xsimd.hpp>

namespace dialgym::nn {

std::span<const float> as_floats(std::span<const Block> blocks) {
  return {reinterpret_cast<const float*>(blocks.data()), blocks.size() * block_size};
}

std::span<float> as_writable_floats(std::span<Block> blocks) {
  return {reinterpret_cast<float*>(blocks.data()), blocks.size() * block_size};
}

void BlockLinear::initialise(std::span<Block> parameters, double gain, Random& random) const {
  const double bound = gain * std::sqrt(3 / static_cast<double>(input_size));
  for (float& weight : as_writable_floats(parameters.subspan(offset, input_size))) {
    weight = static_cast<float>(bound * ((2 * random.uniform()) - 1));
  }
}

void BlockLinear::add_forward(Parameters parameters, std::span<const float> input, std::span<Block> output) const {
  const Block biases = parameters[bias_offset()];
  for (Block& sample : output) add_scaled(biases, 1, sample);
  add_matmul({input.data(), input_size}, parameters.subspan(offset, input_size), output);
}

void BlockLinear::add_parameter_gradient(std::span<const float> input, std::span<const Block> output_gradient,
                                         std::span<Block> gradient) const {
  constexpr std::size_t chunk_size = 64;  // A chunk's inputs and output gradients fit in the L1 cache.
  Block bias_gradient = gradient[bias_offset()];
  for (std::size_t first = 0; first < output_gradient.size(); first += chunk_size) {
    const auto chunk = output_gradient.subspan(first, std::min(chunk_size, output_gradient.size() - first));
    add_matmul({&input[first * input_size], 1, input_size}, chunk, gradient.subspan(offset, input_size));
    for (const Block& sample : chunk) add_scaled(sample, 1, bias_gradient);
  }
  gradient[bias_offset()] = bias_gradient;
}

void BlockLinear::add_input_gradient(Parameters parameters, std::span<const Block> output_gradient,
                                     std::span<Block> input_gradient) const {
  std::array<Block, block_size> transposed;
  using Batch = xsimd::batch<float, xsimd::avx2>;
  for (std::size_t input = 0; input < block_size; input += Batch::size) {
    for (std::size_t output = 0; output < block_size; output += Batch::size) {
      std::array<Batch, Batch::size> tile;
      for (std::size_t row = 0; row < tile.size(); ++row) {
        tile[row] = Batch::load_aligned(&parameters[offset + input + row][output]);
      }
      xsimd::transpose(tile.data(), tile.data() + tile.size());
      for (std::size_t row = 0; row < tile.size(); ++row) tile[row].store_aligned(&transposed[output + row][input]);
    }
  }
  add_matmul({as_floats(output_gradient).data(), block_size}, transposed, input_gradient);
}

void apply_relu(std::span<Block> activations) {
  for (float& activation : as_writable_floats(activations)) activation = std::max(activation, 0.0F);
}

void backward_relu(std::span<const Block> activations, std::span<Block> gradient) {
  const std::span<const float> outputs = as_floats(activations);
  const std::span<float> derivatives = as_writable_floats(gradient);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const float derivative = derivatives[index];
    derivatives[index] = outputs[index] > 0 ? derivative : 0;
  }
}

}  // namespace dialgym::nn
