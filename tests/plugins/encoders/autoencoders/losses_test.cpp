#include "plugins/encoders/autoencoders/losses.hpp"

#include <cmath>
#include <functional>
#include <numbers>

#include <gmock/gmock.h>

#include "nn/libtorch/backend.hpp"

namespace dialgym::autoencoders {
namespace {

class LossFunction : public testing::Test {
 protected:
  Tensor create_matrix(std::vector<float> values, std::int64_t row_count) const {
    return backend.wrap_floats(values, {row_count, std::ssize(values) / row_count}).clone();
  }
  Tensor sample_matrix(at::IntArrayRef sizes) { return backend.sample_normal(sizes).to(at::kDouble); }

  static void expect_finite_differences(const std::function<Loss()>& compute_loss, const Tensor& input) {
    const Tensor gradient = compute_loss().gradient.contiguous();
    ASSERT_EQ(gradient.sizes(), input.sizes());
    EXPECT_GT(gradient.abs().max().item<double>(), 1e-2);
    constexpr double step = 1e-6;
    for (std::int64_t index = 0; index < input.numel(); ++index) {
      double& value = input.data_ptr<double>()[index];
      value += step;
      const double upper_loss = compute_loss().value;
      value -= 2 * step;
      const double lower_loss = compute_loss().value;
      value += step;
      EXPECT_NEAR(gradient.data_ptr<double>()[index], (upper_loss - lower_loss) / (2 * step), 1e-5);
    }
  }

  nn::Backend backend{{}, 1};
  Tensor two_weights = create_matrix({0.25, 0.75}, 2);
};

TEST_F(LossFunction, SquaredErrorSumsOverEachRow) {
  EXPECT_EQ(compute_squared_error(create_matrix({1, 0, 0, 2}, 2), create_matrix({0, 2, 0, -1}, 2), two_weights).value,
            (0.25 * 5) + (0.75 * 9));
}

TEST_F(LossFunction, CrossEntropyIsMinusTheLogOfTheLabelsProbability) {
  const Tensor logits = create_matrix({std::log(3.0F), -200}, 2);  // a = 3/4, and a saturated 0.
  EXPECT_NEAR(compute_cross_entropy(logits, create_matrix({1, 1}, 2), two_weights).value,
              (-0.25 * std::log(0.75)) + (0.75 * 200), 1e-4);
  EXPECT_NEAR(compute_cross_entropy(logits, create_matrix({-1, -1}, 2), two_weights).value, -0.25 * std::log(0.25),
              1e-6);
}

TEST_F(LossFunction, WassersteinLossIsTheLatentsScoreMinusThePriors) {
  EXPECT_EQ(compute_wasserstein_loss(create_matrix({8, 4}, 2), create_matrix({-1, 1}, 2), two_weights).value, 2 - 3);
}

TEST_F(LossFunction, DivergenceAgreesWithItsIntegral) {
  const auto compute_density = [](double x, double mean, double variance) {
    return std::exp(-(x - mean) * (x - mean) / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
  };
  for (const double prior_variance : {1.0, 5.0}) {
    double integral = 0;
    for (const auto& [mean, log_deviation] : {std::pair{0.5, -1.0}, {-2.0, 0.25}}) {
      for (int point = -10'000; point <= 10'000; ++point) {
        const double x = mean + (point * 1e-3);
        const double posterior = compute_density(x, mean, std::exp(2 * log_deviation));
        integral += posterior * std::log(posterior / compute_density(x, 0, prior_variance)) * 1e-3;
      }
    }
    EXPECT_NEAR(
        compute_kl_divergence(create_matrix({0.5, -2, -1, 0.25}, 1), prior_variance, create_matrix({1}, 1)).value,
        integral, 1e-5);
  }
}

TEST_F(LossFunction, PenaltyIsTheNormsSquaredDistanceFromOneAndIsFiniteAtZero) {
  const Loss penalty = compute_gradient_penalty(create_matrix({3, 4, 0, 0}, 2), two_weights);
  EXPECT_EQ(penalty.value, (0.25 * 16) + 0.75);
  EXPECT_THAT(nn::to_vector(penalty.gradient), testing::Pointwise(testing::FloatEq(), {1.2F, 1.6F, 0.0F, 0.0F}));
}

TEST_F(LossFunction, GradientsAgreeWithFiniteDifferences) {
  const Tensor matrix = sample_matrix({5, 4});
  const Tensor target = sample_matrix({5, 4});
  const Tensor scores = sample_matrix({5, 1});
  const Tensor signs = create_matrix({1, -1, -1, 1, 1}, 5).to(at::kDouble);
  const Tensor weights = sample_matrix({5, 1}).abs();
  expect_finite_differences([&] { return compute_squared_error(matrix, target, weights); }, matrix);
  expect_finite_differences([&] { return compute_cross_entropy(scores, signs, weights); }, scores);
  expect_finite_differences([&] { return compute_wasserstein_loss(scores, signs, weights); }, scores);
  expect_finite_differences([&] { return compute_gradient_penalty(matrix, weights); }, matrix);
  expect_finite_differences([&] { return compute_kl_divergence(matrix, 5, weights); }, matrix);
}

}  // namespace
}  // namespace dialgym::autoencoders
