// The posterior against the textbook formulas, which invert the kernel matrix of all turns.
#include <functional>
#include <numeric>

#include <gtest/gtest.h>
#include <Eigen/Cholesky>

#include "gp-sarsa/gp_sarsa.hpp"
#include "plugins/policies/policy_testing.hpp"

namespace dialgym::policy_testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using gp::GpSarsa;

constexpr std::size_t width = 6;
constexpr std::size_t action_count = 3;
const Dataset dataset = make_random_dataset(24, width, action_count);
const Dataset held_out = make_random_dataset(10, width, action_count);
const std::string pydial = GpSarsa::about().presets[0].settings;

VectorXd to_vector(std::span<const float> state) { return Eigen::VectorXf::Map(state.data(), width).cast<double>(); }

struct DirectSolve {
  std::function<double(const VectorXd&, const VectorXd&)> kernel;
  std::vector<double> targets;
  std::vector<double> noise;  // Variances.

  // From the turns with this action, or from all of them.
  GpSarsa::Normal get_posterior(const VectorXd& state, std::int32_t action) const {
    std::vector<std::size_t> turns;
    for (std::size_t turn = 0; turn < dataset.turn_count(); ++turn) {
      if (action == DG_NONE || dataset.actions[turn] == action) turns.push_back(turn);
    }
    const auto count = std::ssize(turns);
    MatrixXd gram(count, count);
    VectorXd similarities(count);
    VectorXd observed(count);
    for (Eigen::Index i = 0; i < count; ++i) {
      const VectorXd point = to_vector(dataset.get_features(turns[i]));
      for (Eigen::Index j = 0; j < count; ++j) gram(i, j) = kernel(point, to_vector(dataset.get_features(turns[j])));
      gram(i, i) += noise[turns[i]];
      similarities[i] = kernel(point, state);
      observed[i] = targets[turns[i]];
    }
    const VectorXd solved = gram.llt().solve(similarities);
    return {solved.dot(observed), kernel(state, state) - solved.dot(similarities)};
  }
};

std::vector<double> map_turns(const std::function<double(std::size_t dialogue, std::size_t turn)>& value) {
  std::vector<double> values;
  for (std::size_t dialogue = 0; dialogue < dataset.dialogue_count(); ++dialogue) {
    while (values.size() < dataset.offsets[dialogue + 1]) values.push_back(value(dialogue, values.size()));
  }
  return values;
}

double compute_return(std::size_t dialogue, std::size_t turn, double discount) {
  if (turn == dataset.offsets[dialogue + 1]) return 0;
  return dataset.rewards[turn] + (discount * compute_return(dialogue, turn + 1, discount));
}

const auto totals =
    map_turns([](auto dialogue, auto) { return compute_return(dialogue, dataset.offsets[dialogue], 1); });
const std::vector<double> noise_of_25(dataset.turn_count(), 25);

void expect_posterior(const std::string& settings, const DirectSolve& direct,
                      const std::function<double(const VectorXd&)>& prior_mean = nullptr) {
  auto policy = make_policy<GpSarsa>({width}, action_count, settings);
  dataset.train(policy);
  for (std::size_t turn = 0; turn < held_out.turn_count(); ++turn) {
    const VectorXd state = to_vector(held_out.get_features(turn));
    for (std::size_t action = 0; action < action_count; ++action) {
      const auto expected = direct.get_posterior(state, static_cast<std::int32_t>(action));
      const auto actual = policy.get_posterior(held_out.get_features(turn), action);
      EXPECT_NEAR(actual.mean, expected.mean + (prior_mean ? prior_mean(state) : 0), 1e-3);
      EXPECT_NEAR(actual.variance, expected.variance, 1e-3 * expected.variance);
    }
  }
}

double dot(const VectorXd& x, const VectorXd& y) { return x.dot(y); }

TEST(GpSarsaPosterior, OfThePydialPresetIsARegressionOnTotalRewards) {
  expect_posterior(pydial, {dot, totals, noise_of_25});
}

TEST(GpSarsaPosterior, WithTheGaussianKernel) {
  const auto gaussian = [](const VectorXd& x, const VectorXd& y) {
    return 16 * std::exp(-(x - y).squaredNorm() / (2 * 0.7 * 0.7));
  };
  expect_posterior(pydial + " kernel=gaussian prior=4 length_scale=0.7 novelty=1e-4", {gaussian, totals, noise_of_25});
}

TEST(GpSarsaPosterior, WithANormalisedKernelRecencyAndAPooledMean) {
  const VectorXd origin = to_vector(dataset.get_features(0));
  VectorXd ranges = VectorXd::Zero(width);
  for (std::size_t turn = 0; turn < dataset.turn_count(); ++turn) {
    ranges = ranges.cwiseMax((to_vector(dataset.get_features(turn)) - origin).cwiseAbs());
  }
  VectorXd ascending = ranges;
  std::ranges::sort(ascending);
  const auto scaled = [&](const VectorXd& x) -> VectorXd {
    return (x - origin).cwiseQuotient(ranges.cwiseMax(ascending[4]));
  };
  const auto squares =
      map_turns([&](auto, auto turn) { return scaled(to_vector(dataset.get_features(turn))).squaredNorm(); });
  const double mean_square = std::reduce(squares.begin(), squares.end()) / static_cast<double>(squares.size());
  const DirectSolve pooled{
      [&](const VectorXd& x, const VectorXd& y) { return 49 * (1 + (scaled(x).dot(scaled(y)) / mean_square)); },
      map_turns([](auto dialogue, auto turn) { return compute_return(dialogue, turn, 0.9); }),
      map_turns([](auto dialogue, auto) { return 4 * std::pow(24 / static_cast<double>(dialogue + 1), 1.5); })};
  const auto prior_mean = [&](const VectorXd& state) { return pooled.get_posterior(state, DG_NONE).mean; };
  DirectSolve rest = pooled;
  rest.targets = map_turns(
      [&](auto, auto turn) { return pooled.targets[turn] - prior_mean(to_vector(dataset.get_features(turn))); });
  expect_posterior("prior=7 sigma=2 discount=0.9 lambda=1 warm_up=0 recency=1.5 nu=0 pooled=true update_every=5", rest,
                   prior_mean);
}

TEST(GpSarsaPosterior, IsThePriorBeforeLearning) {
  const auto actual = make_policy<GpSarsa>({width}, action_count, pydial).get_posterior(held_out.get_features(0), 1);
  EXPECT_EQ(actual.mean, 0);
  EXPECT_NEAR(actual.variance, to_vector(held_out.get_features(0)).squaredNorm(), 1e-5);
}

TEST(GpSarsa, DrawsEachActionFromItsPosterior) {
  auto policy = make_policy<GpSarsa>({width}, action_count, pydial);
  dataset.train(policy);
  Dataset repeated{width, action_count};
  for (int count = 0; count < 20'000; ++count)
    repeated.add_turn(held_out.get_features(0), std::vector<std::uint8_t>{1, 0, 1}, 0, 0);
  const auto first = policy.get_posterior(held_out.get_features(0), 0);
  const auto last = policy.get_posterior(held_out.get_features(0), 2);
  for (const auto& [exploring, scale] : {std::pair{true, 3.0}, {false, 1.0}}) {
    const double z_score = (first.mean - last.mean) / (scale * std::sqrt(first.variance + last.variance));
    const auto wins = static_cast<double>(std::ranges::count(repeated.select_actions(policy, exploring), 0));
    EXPECT_NEAR(wins / 20'000, std::erfc(-z_score / std::sqrt(2)) / 2, 0.012);
  }
}

TEST(GpSarsa, LearnsFromMethodNoneButActsWithoutItInThePydialPreset) {
  TaskSpec task{.actions = std::vector<Action>(action_count)};
  task.observation.add("search", DG_GROUP_CATEGORIES, {"a", "c", "unstated"}).none_entry = 2;
  const Layout features{width, {"a", "unstated", "c", "d", "e", "f"}};
  auto with_zeroing = make_policy<GpSarsa>(features, task, pydial);
  auto without_zeroing = make_policy<GpSarsa>(features, task, pydial + " zero_method_none=false");
  dataset.train(with_zeroing);
  dataset.train(without_zeroing);
  Dataset zeroed = dataset;
  for (std::size_t turn = 0; turn < zeroed.turn_count(); ++turn) zeroed.features[(turn * width) + 1] = 0;
  EXPECT_EQ(dataset.select_actions(with_zeroing, false), zeroed.select_actions(without_zeroing, false));
  EXPECT_NE(dataset.select_actions(with_zeroing, false), dataset.select_actions(without_zeroing, false));
}

TEST(GpSarsa, KeepsNoMorePointsThanItsDictionaryHolds) {
  auto policy = make_policy<GpSarsa>({width}, action_count, "kernel=gaussian length_scale=0.1 dictionary=9");
  dataset.feed(policy, 0, dataset.dialogue_count());
  double size = 0;
  policy.update(Metrics({&size, [](void* out, const char*, double value) { *static_cast<double*>(out) = value; }}));
  EXPECT_EQ(size, 9);
}

}  // namespace
}  // namespace dialgym::policy_testing
