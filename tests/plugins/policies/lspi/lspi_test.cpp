#include "lspi/lspi.hpp"

#include <gtest/gtest.h>
#include <Eigen/LU>

#include "plugins/policies/policy_testing.hpp"

namespace dialgym::policy_testing {
namespace {

using lspi::Lspi;

const std::string published_settings =
    "lambda=0 warm_up=0 discount=0.9 ridge=1e-6 nu=0 pooled=false sweeps=2000 tolerance=1e-6 ";

// The chain walk of Lagoudakis and Parr (2003), section 9.1: a step left or right goes the other way one time in ten.
struct Chain {
  int length;
  std::vector<int> rewarding;  // Counting from 0.
  std::vector<float> (*features)(int position);

  // The last turn of a dialogue counts as the end of all reward, so the walks are long.
  Dataset make_random_walks(std::size_t count, int steps) const {
    Random random(1);
    const std::vector<std::uint8_t> both{1, 1};
    Dataset walks{features(0).size(), 2};
    while (walks.dialogue_count() < count) {
      int position = static_cast<int>(random.below(static_cast<std::size_t>(length)));
      for (int step = 0; step < steps; ++step) {
        const bool right = random.chance(0.5);
        walks.add_turn(features(position), both, right ? 1 : 0, std::ranges::contains(rewarding, position) ? 1 : 0);
        position = std::clamp(position + (right == random.chance(0.9) ? 1 : -1), 0, length - 1);
      }
      walks.end_dialogue();
    }
    return walks;
  }

  std::string learn_policy() const {
    const Dataset walks = make_random_walks(40, 500);
    auto policy = make_policy<Lspi>({walks.width}, 2, published_settings + "update_every=40");
    walks.train(policy);
    Dataset positions{walks.width, 2};
    for (int position = 0; position < length; ++position)
      positions.add_turn(features(position), walks.get_mask(0), 0, 0);
    std::string moves;
    for (const std::int32_t action : positions.select_actions(policy, false)) moves += "LR"[action];
    return moves;
  }
};

// The policy adds the constant.
template <int Degree>
std::vector<float> compute_powers(int position) {
  std::vector<float> values{static_cast<float>(position + 1) / 10};
  while (values.size() < Degree) values.push_back(values.back() * values.front());
  return values;
}

TEST(Lspi, SolvesTheChainOfFourStates) { EXPECT_EQ(Chain(4, {1, 2}, compute_powers<2>).learn_policy(), "RRLL"); }

TEST(Lspi, SolvesTheChainOfTwentyStates) {
  EXPECT_EQ(Chain(20, {0, 19}, compute_powers<4>).learn_policy(), "LLLLLLLLLLRRRRRRRRRR");
}

// Algorithm 2 of the paper with a dense matrix, for the policy that is greedy in the learned values.
TEST(Lspi, EndsAtTheSolutionOfLstdqForItsOwnMaskedPolicy) {
  constexpr Eigen::Index width = 4;
  constexpr Eigen::Index action_count = 3;
  constexpr Eigen::Index size = (width + 1) * action_count;
  const Dataset dataset = make_random_dataset(200, width, action_count);
  auto policy = make_policy<Lspi>({width}, action_count, published_settings);
  dataset.train(policy);
  const auto greedy = dataset.select_actions(policy, false);

  const auto phi = [&](std::size_t turn, Eigen::Index action) {
    Eigen::VectorXd blocks = Eigen::VectorXd::Zero(size);
    blocks.segment(action * (width + 1), width + 1) << 1,
        Eigen::VectorXf::Map(dataset.get_features(turn).data(), width).cast<double>();
    return blocks;
  };
  Eigen::MatrixXd a = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd b = Eigen::VectorXd::Zero(size);
  for (std::size_t turn = 0; turn < dataset.turn_count(); ++turn) {
    const Eigen::VectorXd now = phi(turn, dataset.actions[turn]);
    Eigen::VectorXd difference = now;
    if (!std::ranges::contains(dataset.offsets, turn + 1)) difference -= 0.9 * phi(turn + 1, greedy[turn + 1]);
    a += now.lazyProduct(difference.transpose());
    b += now * dataset.rewards[turn];
  }
  const Eigen::VectorXd weights = a.fullPivLu().solve(b);
  for (std::size_t turn = 0; turn < dataset.turn_count(); ++turn) {
    const auto values = policy.get_q_values(dataset.get_features(turn));
    for (Eigen::Index action = 0; action < action_count; ++action) {
      ASSERT_NEAR(values[action], phi(turn, action).dot(weights), 1e-3);
    }
  }
}

// Tsitsiklis and Van Roy's example, in which a projected value iteration grows without end.
TEST(Lspi, StaysBoundedWhereSweepsWouldDiverge) {
  Dataset dataset{1, 2};
  for (int dialogue = 0; dialogue < 100; ++dialogue) {
    dataset.add_turn(std::vector<float>{dialogue == 0 ? 0.0F : 1.0F}, std::vector<std::uint8_t>{1, 0}, 0,
                     dialogue == 0 ? 0 : 1);
    if (dialogue > 0) dataset.add_turn(std::vector<float>{5}, std::vector<std::uint8_t>{1, 1}, 1, 0);
    dataset.end_dialogue();
  }
  auto policy = make_policy<Lspi>({1}, 2, published_settings);
  dataset.train(policy);
  EXPECT_LT(std::abs(policy.get_q_values(std::vector<float>{1})[0]), 2);
}

TEST(Lspi, WarmsUpOnlyNonTerminalCosts) {
  Dataset dataset{1, 1};
  for (int dialogue = 0; dialogue < 10; ++dialogue) {
    for (const float turn : {0.0F, 1.0F}) dataset.add_turn(std::vector{turn}, std::vector<std::uint8_t>{1}, 0, -1);
    dataset.end_dialogue();
  }
  auto policy = make_policy<Lspi>({1}, 1, published_settings + "warm_up=40");
  dataset.train(policy);
  EXPECT_NEAR(policy.get_q_values(std::vector<float>{0})[0], -0.25 - 0.9, 1e-4);
}

TEST(Lspi, SweepsALargeBufferRarelyAndAtTheSameUpdatesAfterLoading) {
  const Dataset dataset = make_random_dataset(5000, 4, 3);
  auto policy = make_policy<Lspi>({4}, 3);
  dataset.train(policy, 0, 4000);
  int sweep_count = 0;
  for (std::size_t first = 4000; first < 5000; first += 50) {
    auto loaded = make_policy<Lspi>({4}, 3);
    load_state(loaded, save_state(policy));
    const std::vector<float> previous_values = policy.get_q_values(dataset.get_features(0));
    dataset.train(policy, first, first + 50);
    dataset.train(loaded, first, first + 50);
    ASSERT_EQ(save_state(loaded), save_state(policy));
    sweep_count += policy.get_q_values(dataset.get_features(0)) != previous_values ? 1 : 0;
  }
  EXPECT_EQ(sweep_count, 4);  // After dialogues 4,096, 4,352, 4,608 and 4,864.
}

TEST(Lspi, KeepsNoMoreTurnsThanItsCapacity) {
  const auto get_state_size = [](std::size_t dialogues) {
    auto policy = make_policy<Lspi>({4}, 3, "capacity=200");
    make_random_dataset(dialogues, 4, 3).train(policy);
    return save_state(policy).size();
  };
  EXPECT_LT(get_state_size(2000), 2 * get_state_size(50));
}

}  // namespace
}  // namespace dialgym::policy_testing
