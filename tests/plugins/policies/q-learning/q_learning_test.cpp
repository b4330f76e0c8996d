#include <array>

#include <gmock/gmock.h>

#include "plugins/policies/policy_testing.hpp"
#include "q-learning/dqn.hpp"
#include "q-learning/hrl.hpp"

namespace dialgym::q_learning {
namespace {

using policy_testing::Dataset;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

// A chain of three stages. `hurry` ends a stage with probability 1/2, and `take_care` with probability 1 at twice the
// cost. Stages 0 and 1 are the subtask `fetch`; `deliver` then has the reward 10, and `quit` always has the reward 0.
enum Move : std::uint8_t { hurry, take_care, quit, deliver, move_count };
constexpr std::size_t stage_count = 3;
constexpr double discount = 0.9;
using Mask = std::array<std::uint8_t, move_count>;
constexpr std::array<Mask, stage_count> masks{Mask{1, 1, 1, 0}, Mask{1, 1, 1, 0}, Mask{0, 0, 1, 1}};

TaskSpec make_chain_task() {
  return {.id = "chain", .actions = {{.subtask = 0}, {.subtask = 0}, {}, {}}, .subtasks = {"fetch"}};
}

Layout make_stage_layout() {
  Layout layout;
  layout.add("stage", DG_GROUP_SUBSET, {"0", "1"});
  layout.add("fetch.done", DG_GROUP_PROBABILITIES, {"fetch.done"});
  return layout;
}

std::array<float, stage_count> make_features(std::size_t stage) {
  std::array<float, stage_count> features{};
  features.at(stage) = 1;
  return features;
}

// From a random policy, so that the optimal values require off-policy learning.
Dataset make_random_episodes(std::size_t count) {
  Dataset dataset{stage_count, move_count};
  Random random(7);
  while (dataset.dialogue_count() < count) {
    for (std::size_t stage = 0; stage < stage_count;) {
      const std::int32_t action = random_action(masks.at(stage), random);
      dataset.add_turn(make_features(stage), masks.at(stage), action,
                       std::array<float, move_count>{-1, -2, 0, 10}.at(static_cast<std::size_t>(action)));
      stage = action >= quit ? stage_count : stage + (action == take_care || random.chance(0.5) ? 1 : 0);
    }
    dataset.end_dialogue();
  }
  return dataset;
}

struct StageValues {
  double hurry, care;
  double best() const { return std::max(hurry, care); }
};

// Bellman's equation, solved for a stage whose end is worth `next` and pays `bonus`.
StageValues solve_stage(double next, double bonus = 0) {
  const double care = -2 + bonus + (discount * next);
  const double finishing = -1 + ((bonus + (discount * next)) / 2);
  const double best = std::max(care, finishing / (1 - (discount / 2)));
  return {finishing + (discount * best / 2), care};
}

template <class Learner>
Learner make_learner(const std::string& overrides) {
  return policy_testing::make_policy<Learner>(
      make_stage_layout(), make_chain_task(),
      "discount=0.9 lambda=0 warm_up=0 previous_action=false hidden=16 update_every=100 replays=12 "
      "rate=0.01 rate_decay=500 averaging=0.05 " +
          overrides);
}

void expect_values(const QLearner& learner, std::size_t stage, StageValues expected) {
  const std::vector<float> values = learner.get_q_values(make_features(stage));
  EXPECT_NEAR(values[hurry], expected.hurry, 0.15) << "in stage " << stage;
  EXPECT_NEAR(values[take_care], expected.care, 0.15) << "in stage " << stage;
  EXPECT_NEAR(values[quit], 0, 0.15) << "in stage " << stage;
}

TEST(Dqn, LearnsTheOptimalValuesFromRandomPlay) {
  for (const char* overrides : {"", "dueling=false", "layers=0"}) {
    SCOPED_TRACE(overrides);
    Dqn dqn = make_learner<Dqn>(overrides);
    make_random_episodes(4000).train(dqn);
    EXPECT_NEAR(dqn.get_q_values(make_features(2))[deliver], 10, 0.15);
    expect_values(dqn, 1, solve_stage(10));
    expect_values(dqn, 0, solve_stage(solve_stage(10).best()));
  }
}

TEST(Dqn, ATargetMixesTheReturnsOfEveryLengthByLambda) {
  // The online network prefers the first action, which the last turn's mask forbids. The target network evaluates it.
  const std::array<float, 6> online_values{1, 0, 1, 0, 1, 0};
  const std::array<float, 6> target_network_values{0, 0, 3, 9, 7, 5};
  const std::array<std::uint8_t, 6> allowed{1, 1, 1, 1, 0, 1};
  std::array<float, 6> targets{};
  std::array<float, 6> weights{};
  constexpr double lambda = 0.25;
  FlatStrategy(2).compute_targets(
      {discount, lambda, 0, Rows<const float>(online_values.data(), 3, 2),
       Rows<const float>(online_values.data(), 3, 2), Rows<const float>(target_network_values.data(), 3, 2),
       Rows<const std::uint8_t>(allowed.data(), 3, 2), std::array{0, 1, 1}, std::array{-1.0F, -2.0F, 10.0F},
       Rows<float>(targets.data(), 3, 2), Rows<float>(weights.data(), 3, 2)});
  const double one_step = -1 + (discount * 3);
  const double two_steps = -1 + (discount * (-2 + (discount * 5)));
  const double full_return = -1 + (discount * (-2 + (discount * 10)));
  EXPECT_NEAR(targets[0], ((1 - lambda) * (one_step + (lambda * two_steps))) + (lambda * lambda * full_return), 1e-5);
  EXPECT_THAT(weights, ElementsAre(1, 0, 0, 1, 0, 1));
}

TEST(Dqn, TheMarginLowersOnlyAllowedActionsThatAreNearOrAboveTheExperts) {
  // The expert's action is the first. The others are above it, within the margin, below the margin, and forbidden.
  const std::array<float, 5> values{2, 3, 1.75, 1, 9};
  const std::array<std::uint8_t, 5> allowed{1, 1, 1, 1, 0};
  std::array<float, 5> targets{};
  std::array<float, 5> weights{};
  const Rows<const float> value_rows(values.data(), 1, 5);
  FlatStrategy(5).add_margin_targets(
      {discount, 0, 0, value_rows, value_rows, value_rows, Rows<const std::uint8_t>(allowed.data(), 1, 5),
       std::array{0}, std::array{0.0F}, Rows<float>(targets.data(), 1, 5), Rows<float>(weights.data(), 1, 5)},
      0.5);
  EXPECT_THAT(targets, ElementsAre(0, 1.5, 1.5, 0, 0));
  EXPECT_THAT(weights, ElementsAre(0, 1, 1, 0, 0));
}

TEST(Hrl, LearnsTheOptimalValuesAtBothLevels) {
  Hrl hrl = make_learner<Hrl>("intrinsic=0 persistence=0");
  make_random_episodes(4000).train(hrl);
  const StageValues first = solve_stage(solve_stage(10).best());
  expect_values(hrl, 0, first);
  EXPECT_THAT(std::span<const float>(hrl.get_q_values(make_features(0))).last(2),
              Pointwise(FloatNear(0.15F), {static_cast<float>(first.best()), 0.0F}));
}

TEST(Hrl, GivesTheIntrinsicRewardOnlyToTheLowLevel) {
  Hrl hrl = make_learner<Hrl>("intrinsic=0.5 persistence=0");
  const Dataset episodes = make_random_episodes(4000);
  episodes.train(hrl);
  const double largest_return = 8;  // Two lucky hurries.
  const StageValues last = solve_stage(10, 0.5 * largest_return);
  expect_values(hrl, 1, last);
  expect_values(hrl, 0, solve_stage(last.best()));
  // The bonus makes the low level take care, and the top level values that by the task's rewards.
  ASSERT_GT(last.care, last.hurry);
  EXPECT_NEAR(hrl.get_q_values(make_features(1))[move_count], solve_stage(10).care, 0.3);
}

TEST(Hrl, StaysWithAnUnfinishedSubtaskUnlessAnotherIsClearlyBetter) {
  const HierarchicalStrategy strategy(Subtasks(make_chain_task(), make_stage_layout()), 0, 0.1);
  const auto select_action = [&](float other_subtask, float done, std::int32_t previous, Mask mask = {1, 1, 1, 1}) {
    rl::ActionSampler greedy;
    return strategy.select_action(
        {std::array<float, 6>{1, 2, 4, 3, 0.5, other_subtask}, std::array{done, 0.0F}, mask, previous}, greedy);
  };
  EXPECT_EQ(select_action(0.55F, 0, hurry), take_care);
  EXPECT_EQ(select_action(0.65F, 0, hurry), quit);
  EXPECT_EQ(select_action(0.55F, 1, hurry), quit);
  EXPECT_EQ(select_action(0.55F, 0, DG_NONE), quit);
  EXPECT_EQ(select_action(0, 0, hurry, {0, 0, 0, 1}), deliver);
}

TEST(Subtasks, DefaultToConstraintActionsAndOtherActions) {
  const TaskSpec task{.actions = {{.slot = 0}, {}, {.slot = 1}, {.slot = 2}},
                      .slots = {{.is_constraint = true}, {}, {.is_constraint = true}}};
  Layout layout;
  for (std::int32_t slot = 0; slot < 3; ++slot) {
    Group& group = layout.add("slot", DG_GROUP_VALUES, {"value", "none"});
    group.slot = slot;
    group.none_entry = group.first + 1;
  }
  const Subtasks subtasks(task, layout);
  EXPECT_THAT(
      (std::array{subtasks.get_subtask(0), subtasks.get_subtask(1), subtasks.get_subtask(2), subtasks.get_subtask(3)}),
      ElementsAre(0, 1, 1, 0));
  const std::array<float, 6> belief{1, 0, 0, 1, 0.5, 0.5};
  EXPECT_FLOAT_EQ(subtasks.get_progress(0, belief), 0.75);
  EXPECT_EQ(subtasks.get_progress(1, belief), 0);
}

template <class Learner>
class Learners : public testing::Test {};
using Both = testing::Types<Dqn, Hrl>;
TYPED_TEST_SUITE(Learners, Both);

TYPED_TEST(Learners, ResumeBitForBit) {
  const Dataset episodes = make_random_episodes(600);
  auto original = make_learner<TypeParam>("capacity=500 previous_action=true");
  episodes.train(original, 0, 300);
  auto copy = make_learner<TypeParam>("capacity=500 previous_action=true");
  policy_testing::load_state(copy, policy_testing::save_state(original));
  EXPECT_EQ(episodes.select_actions(copy, true), episodes.select_actions(original, true));
  const std::string before = policy_testing::save_state(original);
  episodes.train(original, 300, 600);
  episodes.train(copy, 300, 600);
  EXPECT_TRUE(policy_testing::save_state(copy) == policy_testing::save_state(original));
  EXPECT_FALSE(policy_testing::save_state(original) == before);
}

TYPED_TEST(Learners, RejectOrTolerateADamagedState) {
  const Dataset episodes = make_random_episodes(20);
  auto source = make_learner<TypeParam>("hidden=2 batch=8 replays=1");
  episodes.train(source);
  const std::string state = policy_testing::save_state(source);
  std::size_t rejected_count = 0;
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = state;
    bytes[random.below(bytes.size())] ^= 0x10;
    auto copy = make_learner<TypeParam>("hidden=2 batch=8 replays=1");
    try {
      policy_testing::load_state(copy, bytes);
      episodes.train(copy);
    } catch (const BadInput&) {
      ++rejected_count;
    }
  }
  EXPECT_GT(rejected_count, 50);
  auto copy = make_learner<TypeParam>("hidden=2");
  EXPECT_THROW(policy_testing::load_state(copy, state.substr(0, state.size() - 1)), BadInput);
}

}  // namespace
}  // namespace dialgym::q_learning
