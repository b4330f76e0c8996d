#include <cmath>
#include <vector>

#include <gmock/gmock.h>

#include <dialgym/random.hpp>

#include "nn/adamw.hpp"
#include "nn/mlp.hpp"
#include "nn/simd_kernels.hpp"

namespace dialgym::nn {
namespace {

TEST(Mlp, ComputesAKnownForwardPass) {
  // Hidden units: relu(x0 - x1 + 1) and relu(2 x0 + x1 - 10). Output: 3 h0 + 5 h1 + 0.5.
  const std::vector<float> parameters{1, 2, -1, 1, 1, -10, 3, 5, 0.5};
  ASSERT_EQ(count_mlp_parameters({2, 2, 1}), parameters.size());
  const Mlp mlp({2, 2, 1}, parameters, Activation::relu);
  std::vector<float> output(1);
  mlp.forward(std::vector<float>{2, 0}, output);
  EXPECT_EQ(output[0], 9.5F);
  mlp.forward(std::vector<float>{4, 6}, output);
  EXPECT_EQ(output[0], 20.5F);
}

TEST(AdamW, FollowsThePublishedRecurrence) {
  std::vector<float> weight{2};
  AdamW optimiser(1);
  double expected = 2;
  double first_moment = 0;
  double second_moment = 0;
  for (int step = 1; step <= 20; ++step) {
    optimiser.step(weight, std::vector{4 * std::pow(weight[0], 3.0F)}, {.learning_rate = 0.05, .weight_decay = 0.3});
    const double gradient = 4 * std::pow(expected, 3);
    first_moment = std::lerp(gradient, first_moment, 0.9);
    second_moment = std::lerp(gradient * gradient, second_moment, 0.999);
    const double direction =
        first_moment / (1 - std::pow(0.9, step)) / std::sqrt(second_moment / (1 - std::pow(0.999, step)));
    expected -= 0.05 * (direction + (0.3 * expected));
    EXPECT_NEAR(weight[0], expected, 1e-4);
  }
}

// The oracle's corpus is the same on every processor only if this holds for whichever kernel runs.
TEST(SimdKernels, MatmulRoundsLikeAScalarChainOfFusedMultiplyAdds) {
  constexpr std::size_t row_count = 11;  // One tile each of 8, 2 and 1 rows.
  Random random(1);
  std::vector<Block> input(7);
  std::vector<float> matrix(row_count * input.size());
  for (float& value : matrix) value = static_cast<float>(random.uniform() - 0.5);
  for (Block& row : input) {
    for (float& value : row) value = static_cast<float>(random.uniform() - 0.5);
  }
  std::vector<Block> output(row_count);
  apply_affine({matrix.data(), input.size()}, matrix, input, output);
  for (std::size_t row = 0; row < row_count; ++row) {
    for (std::size_t column = 0; column < block_size; ++column) {
      float expected = matrix[row];
      for (std::size_t index = 0; index < input.size(); ++index) {
        expected = std::fma(matrix[(row * input.size()) + index], input[index][column], expected);
      }
      ASSERT_EQ(output[row][column], expected) << row << ' ' << column;
    }
  }
}

}  // namespace
}  // namespace dialgym::nn
