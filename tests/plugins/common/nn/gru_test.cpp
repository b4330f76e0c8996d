#include "nn/gru.hpp"

#include <cmath>
#include <numeric>
#include <vector>

#include <gmock/gmock.h>

namespace dialgym::nn {
namespace {

std::vector<Block> create_random_blocks(std::size_t count, float bound, Random& random) {
  std::vector<Block> blocks(count);
  for (float& value : as_writable_floats(blocks)) value = bound * static_cast<float>((2 * random.uniform()) - 1);
  return blocks;
}

// Three sequences: the rows 0, 3, 5; the rows 1, 2; and the row 4, which starts at the second step.
struct GruTest : testing::Test {
  double compute_loss() {
    const std::span<const float> states = as_floats(gru.forward(parameters, sequences, inputs));
    return std::inner_product(states.begin(), states.end(), as_floats(loss_weights).begin(), 0.0);
  }

  Random random{101};
  Gru gru{BlockLinear{}};
  std::vector<Block> parameters = create_random_blocks(gru.get_last_layer().end_offset(), 0.3F, random);
  std::vector<Block> inputs = create_random_blocks(6, 1, random);
  std::vector<Block> loss_weights = create_random_blocks(6, 1, random);
  PackedSequences sequences{{2, 5, 6}, {-1, -1, 1, 0, -1, 3}, create_random_blocks(6, 1, random)};
};

TEST_F(GruTest, FollowsThePublishedEquations) {
  const std::span<const Block> states = gru.forward(parameters, sequences, inputs);
  for (std::size_t row = 0; row < inputs.size(); ++row) {
    const std::int32_t previous_row = sequences.previous_rows[row];
    const Block& previous = previous_row < 0 ? sequences.initial_states[row] : states[previous_row];
    for (std::size_t unit = 0; unit < block_size; ++unit) {
      const auto apply_layer = [&](std::size_t layer, const Block& input) {
        const std::size_t offset = 1 + (layer * (block_size + 1));
        double sum = parameters[offset + block_size][unit];
        for (std::size_t index = 0; index < block_size; ++index) sum += input[index] * parameters[offset + index][unit];
        return sum;
      };
      const double reset = 1 / (1 + std::exp(-apply_layer(0, inputs[row]) - apply_layer(3, previous)));
      const double update = 1 / (1 + std::exp(-apply_layer(1, inputs[row]) - apply_layer(4, previous)));
      const double candidate = std::tanh(apply_layer(2, inputs[row]) + (reset * apply_layer(5, previous)));
      EXPECT_NEAR(states[row][unit], ((1 - update) * candidate) + (update * previous[unit]), 1e-5);
    }
  }
}

TEST_F(GruTest, GradientsMatchFiniteDifferences) {
  std::vector<Block> state_gradient = loss_weights;
  std::vector<Block> input_gradient(inputs.size(), Block{});
  std::vector<Block> gradient(parameters.size(), Block{});
  gru.forward(parameters, sequences, inputs);
  gru.backward(parameters, sequences, inputs, state_gradient, input_gradient, gradient);

  const auto expect_gradient = [&](std::span<float> variables, std::span<const float> derivatives) {
    constexpr float step = 0.01F;
    for (std::size_t index = 0; index < variables.size(); ++index) {
      const float original = variables[index];
      variables[index] = original + step;
      const double upper_loss = compute_loss();
      variables[index] = original - step;
      EXPECT_NEAR(derivatives[index], (upper_loss - compute_loss()) / (2 * step), 5e-4) << "index " << index;
      variables[index] = original;
    }
  };
  expect_gradient(as_writable_floats(parameters), as_floats(gradient));
  expect_gradient(as_writable_floats(inputs), as_floats(input_gradient));
}

}  // namespace
}  // namespace dialgym::nn
