#include <cmath>
#include <limits>
#include <string>

#include <gmock/gmock.h>

#include "nn/libtorch/adam.hpp"
#include "nn/libtorch/mlp.hpp"

namespace dialgym::nn {
namespace {

using testing::FloatNear;
using testing::Pointwise;

TEST(TorchMlp, FrozenCopyAgreesWithLibTorch) {
  for (const Activation activation : {Activation::tanh, Activation::relu}) {
    for (const std::vector<std::size_t>& widths : {std::vector{37UZ, 9UZ}, {37, 21, 9}, {37, 70, 13, 9}}) {
      Backend backend({}, 1);
      const TorchMlp network(backend, widths, activation);
      for (const Tensor& parameter : network.parameters())
        parameter.detach().add_(backend.sample_normal(parameter.sizes(), 0.1));
      const Tensor sparse_row = backend.sample_normal({1, 37}).relu();
      std::vector<float> output(5);
      network.freeze(5).forward(to_vector(sparse_row), output);
      EXPECT_THAT(output, Pointwise(FloatNear(1e-5F), to_vector(network.forward(sparse_row).narrow(1, 0, 5))));
    }
  }
}

TEST(TorchMlp, Bfloat16IsCloseToFloat32) {
  Backend float32_backend({}, 1);
  Backend bfloat16_backend({.precision = "bfloat16"}, 1);
  const TorchMlp first(float32_backend, {40, 64, 8}, Activation::tanh);
  const TorchMlp second(bfloat16_backend, {40, 64, 8}, Activation::tanh);
  const Tensor rows = float32_backend.sample_uniform({16, 40});
  const auto max_difference = first.forward(rows).sub(second.forward(rows)).abs().max().item<double>();
  EXPECT_GT(max_difference, 0);
  EXPECT_LT(max_difference, 0.03);
}

TEST(TorchAdam, FollowsThePublishedRecurrence) {
  Backend backend({}, 1);
  const Tensor weight = backend.sample_uniform({1}).fill_(2).requires_grad_();
  TorchAdam adam({weight}, 0.8, 0.95);
  double expected = 2;
  double mean = 0;
  double square = 0;
  for (int step = 1; step <= 20; ++step) {
    adam.minimise(weight.pow(4).sum(), 0.05);
    const double gradient = 4 * std::pow(expected, 3);
    mean = std::lerp(gradient, mean, 0.8);
    square = std::lerp(gradient * gradient, square, 0.95);
    expected -= 0.05 * mean / (1 - std::pow(0.8, step)) / std::sqrt(square / (1 - std::pow(0.95, step)));
    EXPECT_NEAR(weight.item<double>(), expected, 1e-5);
  }
}

TEST(Backend, RandomNumbersDependOnItsOwnSeedAlone) {
  Backend first({}, 1);
  Backend second({}, 2);
  const std::vector<float> sampled = to_vector(first.sample_normal({3}));
  EXPECT_NE(to_vector(second.sample_normal({3})), sampled);
  first.activate(1);
  second.sample_normal({3}).normal_();
  EXPECT_EQ(to_vector(first.sample_normal({3})), sampled);
}

TEST(Backend, RejectsSavedValuesThatAreNotFinite) {
  Backend backend({}, 1);
  std::string bytes;
  Writer writer(sink_into(bytes));
  save_tensors(writer, backend.sample_normal({3}).fill_(std::numeric_limits<float>::quiet_NaN()));
  Reader reader(std::as_bytes(std::span(bytes)));
  EXPECT_THROW(load_tensors(reader, backend.sample_normal({3})), BadInput);
}

}  // namespace
}  // namespace dialgym::nn
