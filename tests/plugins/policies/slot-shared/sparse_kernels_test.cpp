#include "slot-shared/sparse_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <gtest/gtest.h>

#include <dialgym/random.hpp>

namespace dialgym::slot_shared {
namespace {

using Eigen::Index;
using Matrix = nn::Linear::Matrix;

Matrix create_random_matrix(Index row_count, Index column_count, double density, Random& random) {
  Matrix matrix(row_count, column_count);
  std::generate_n(matrix.data(), matrix.size(),
                  [&] { return random.chance(density) ? static_cast<float>(random.uniform() - 0.4) : 0.0F; });
  return matrix;
}

bool are_identical(const Matrix& first, const Matrix& second) {
  return first.rows() == second.rows() &&
         std::ranges::equal(std::as_bytes(std::span(first.data(), static_cast<std::size_t>(first.size()))),
                            std::as_bytes(std::span(second.data(), static_cast<std::size_t>(second.size()))));
}

void expect_identical_passes(SparseKernels& kernels, const nn::Linear& layer, Index batch_size, Random& random) {
  const Matrix parameter_column = create_random_matrix(layer.end_offset(), 1, 1, random);
  const std::span parameters(parameter_column.data(), static_cast<std::size_t>(parameter_column.size()));
  const Matrix input = create_random_matrix(layer.input_size, batch_size, 0.3, random);
  const Matrix output_gradient = create_random_matrix(layer.output_size, batch_size, 0.3, random);
  Matrix expected;
  Matrix actual;

  layer.forward(parameters, input, expected);
  kernels.forward(layer, parameters, input, actual);
  EXPECT_TRUE(are_identical(actual, expected));
  nn::apply_relu(expected);
  kernels.forward(layer, parameters, input, actual, Activation::relu);
  EXPECT_TRUE(are_identical(actual, expected));

  const Index first_input = layer.input_size % 24;
  const auto last_inputs = input.bottomRows(layer.input_size - first_input);
  layer.backward_through_relu(parameters, last_inputs, output_gradient, expected, first_input);
  kernels.backward_through_relu(layer, parameters, last_inputs, output_gradient, actual, first_input);
  EXPECT_TRUE(are_identical(actual, expected));

  expected = actual = parameter_column;
  layer.compute_parameter_gradient(input, output_gradient, {expected.data(), parameters.size()});
  kernels.compute_parameter_gradient(layer, input, output_gradient, {actual.data(), parameters.size()});
  EXPECT_TRUE(are_identical(actual, expected));
}

// The sizes lie on both sides of a SIMD batch, a mask's 64 bits and Eigen's block depth.
TEST(SparseKernels, EqualTheDensePassesBitForBit) {
  Random random(1);
  SparseKernels kernels;
  for (const Index output_size : {1, 3, 11, 24, 48, 72, 96, 120}) {
    for (const Index input_size : {0, 1, 7, 8, 27, 48, 65, 72, 96, 158, 613}) {
      for (const Index batch_size : {0, 1, 2, 7, 64, 385}) {
        SCOPED_TRACE(testing::Message() << output_size << " x " << input_size << ", batch_size=" << batch_size);
        expect_identical_passes(kernels, {output_size, input_size, 3}, batch_size, random);
      }
    }
  }
}

TEST(SparseKernels, PropagateNanFromTheInput) {
  const nn::Linear layer{24, 8};
  const std::vector<float> parameters(static_cast<std::size_t>(layer.end_offset()), 1);
  Matrix input = Matrix::Zero(8, 2);
  input(3, 1) = std::numeric_limits<float>::quiet_NaN();
  Matrix output;
  SparseKernels().forward(layer, parameters, input, output, Activation::relu);
  EXPECT_EQ(output(0, 0), 1);
  EXPECT_TRUE(std::isnan(output(0, 1)));
}

}  // namespace
}  // namespace dialgym::slot_shared
