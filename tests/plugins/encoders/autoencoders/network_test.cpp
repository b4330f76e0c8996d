// The explicit backpropagation and the CPU kernels, against LibTorch's autograd and operators.
#include "plugins/encoders/autoencoders/network.hpp"

#include <cmath>
#include <numbers>
#include <ranges>

#include <c10/core/InferenceMode.h>
#include <gtest/gtest.h>

#include "nn/libtorch/adam.hpp"

namespace dialgym::autoencoders {
namespace {

void expect_close(const Tensor& actual, const Tensor& expected, double tolerance = 1e-5) {
  ASSERT_EQ(actual.sizes(), expected.sizes());
  EXPECT_LE(actual.sub(expected).abs().max().item<double>(), tolerance * (1 + expected.abs().max().item<double>()));
}

void expect_all_close(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected, double tolerance = 1e-5) {
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [first, second] : std::views::zip(actual, expected)) expect_close(first, second, tolerance);
}

TEST(MatrixProduct, AgreesWithLibTorchForAnyShapeAndStorageOrder) {
  nn::Backend backend({}, 1);
  Random random(1);
  const auto sample_size = [&] { return static_cast<std::int64_t>(1 + random.below(random.chance(0.3) ? 2 : 150)); };
  const auto sample_operand = [&](std::int64_t row_count, std::int64_t column_count) {
    if (random.chance(0.5)) return backend.sample_normal({column_count, row_count}).relu().t();
    return backend.sample_normal({row_count, column_count + 3}).relu().narrow(1, 1, column_count);
  };
  for (int trial = 0; trial < 300; ++trial) {
    const std::int64_t inner_size = sample_size();
    const Tensor left = sample_operand(sample_size(), inner_size);
    const Tensor right = sample_operand(inner_size, sample_size());
    const Tensor biases = backend.sample_normal({right.size(1)});
    for (const Density density : {Density::dense, Density::sparse}) {
      expect_close(multiply_matrices(left, right, {}, density), left.mm(right));
      expect_close(multiply_matrices(left, right, biases, density), biases.addmm(left, right));
    }
  }
}

TEST(NormalSamples, HaveTheNormalDistributionAndAreUncorrelated) {
  nn::Backend backend({}, 1);
  Random random(1);
  const Tensor samples = sample_normal_like(backend.sample_uniform({100'001}), 3, random);
  for (const double quantile : {-2.5, -1.0, 0.0, 0.5, 2.0}) {
    EXPECT_NEAR(samples.lt(3 * quantile).sum().item<double>() / 100'001, std::erfc(-quantile / std::numbers::sqrt2) / 2,
                0.005);
  }
  for (const std::int64_t lag : {1, 64, 128}) {
    EXPECT_NEAR(samples.dot(samples.roll(lag)).item<double>() / 100'001 / 9, 0, 0.015) << lag;
  }
}

TEST(Network, GradientsAgreeWithAutograd) {
  for (const auto& [precision, tolerance] : {std::pair{"float32", 1e-5}, {"bfloat16", 0.02}}) {
    for (const nn::Activation activation : {nn::Activation::tanh, nn::Activation::relu}) {
      for (const std::vector<std::size_t>& widths : {std::vector{37UZ, 9UZ}, {37, 70, 13, 9}}) {
        nn::Backend backend({.precision = precision}, 1);
        const Network network(backend, widths, activation, Density::sparse);
        for (const Tensor& parameter : network.parameters()) {
          parameter.detach().add_(backend.sample_normal(parameter.sizes(), 0.1));
        }
        const Tensor input = backend.sample_normal({11, 37}).relu().requires_grad_();
        const Tensor output_gradient = backend.sample_normal({11, 9});
        const Tensor output = network.forward(input);
        const std::vector<Tensor> expected = nn::compute_gradients(
            output.mul(output_gradient).sum(), nn::concatenate_lists(network.parameters(), {input}));

        const c10::InferenceMode inference_mode;
        Network::Pass pass = network.run_forward_pass(input);
        network.backpropagate(pass, output_gradient);
        expect_close(pass.output, output, tolerance);
        expect_all_close(
            nn::concatenate_lists(network.compute_parameter_gradients(pass), {network.compute_input_gradient(pass)}),
            expected, tolerance);
      }
    }
  }
}

TEST(Network, SecondOrderGradientsAgreeWithAutograd) {
  nn::Backend backend({}, 1);
  const Network network(backend, {5, 12, 7, 1}, nn::Activation::relu);
  const Tensor input = backend.sample_normal({11, 5}).requires_grad_();
  const Tensor direction = backend.sample_normal({11, 5});
  const Tensor input_gradient =
      nn::compute_gradients(network.forward(input).sum(), {input}, /*retain_graph=*/true, /*create_graph=*/true)[0];
  // Each parameter's sum adds a gradient of 1.
  Tensor loss = input_gradient.mul(direction).sum();
  for (const Tensor& parameter : network.parameters()) loss = loss.add(parameter.sum());
  const std::vector<Tensor> expected = nn::compute_gradients(loss, network.parameters());

  const c10::InferenceMode inference_mode;
  std::vector<Tensor> gradients;
  for (const Tensor& parameter : network.parameters()) gradients.push_back(parameter.new_ones(parameter.sizes()));
  Network::Pass pass = network.run_forward_pass(input);
  network.backpropagate(pass, pass.output.new_ones({11, 1}));
  network.add_second_order_gradients(pass, direction, gradients);
  expect_all_close(gradients, expected);
}

TEST(Network, DropoutDropsTheGivenFractionOfOutputsAndGradientsAndKeepsTheirMeans) {
  nn::Backend backend({}, 1);
  const Network network(backend, {1, 1, 1}, nn::Activation::tanh);
  const c10::InferenceMode inference_mode;
  const Tensor ones = backend.sample_uniform({20'000, 1}).fill_(1);
  const auto compute_outputs_and_gradients = [&](double dropout) {
    Network::Pass pass = network.run_forward_pass(ones, dropout, 1);
    network.backpropagate(pass, ones);
    return std::pair{pass.output, network.compute_input_gradient(pass)};
  };
  const auto [outputs, gradients] = compute_outputs_and_gradients(0.6);
  const auto [full_outputs, full_gradients] = compute_outputs_and_gradients(0);
  EXPECT_NEAR(outputs.eq(0).sum().item<double>() / 20'000, 0.6, 0.02);
  EXPECT_NEAR(outputs.div(full_outputs).mean().item<double>(), 1, 0.04);
  expect_close(gradients.div(full_gradients), outputs.div(full_outputs));
}

}  // namespace
}  // namespace dialgym::autoencoders
