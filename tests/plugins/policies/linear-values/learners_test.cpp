// The learning contract, for gp-sarsa and lspi.
#include <functional>
#include <limits>
#include <memory>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gp-sarsa/gp_sarsa.hpp"
#include "lspi/lspi.hpp"
#include "plugins/policies/policy_testing.hpp"
#include "rl/action_selection.hpp"

namespace dialgym::policy_testing {
namespace {

constexpr std::size_t width = 7;
constexpr std::size_t action_count = 5;

struct Case {
  std::string name;
  std::function<std::unique_ptr<LearningPolicy>(std::size_t width, std::size_t action_count)> make;
};

template <class Learner>
Case make_case(const std::string& name, const std::string& settings) {
  return {name, [=](std::size_t features, std::size_t actions) {
            return std::make_unique<Learner>(make_policy<Learner>({features}, actions, settings + " update_every=10"));
          }};
}

class Learners : public testing::TestWithParam<Case> {
 protected:
  static auto make_untrained() { return GetParam().make(width, action_count); }
  static auto make_trained(const Dataset& dataset) {
    auto policy = GetParam().make(dataset.width, dataset.action_count);
    dataset.train(*policy);
    return policy;
  }
  // The fraction of turns in which the policy takes the allowed action with the highest reward.
  static double compute_accuracy(const Policy& policy, const Dataset& inputs, const Dataset& truth) {
    const auto chosen = inputs.select_actions(policy, false);
    double correct_count = 0;
    for (std::size_t turn = 0; turn < truth.turn_count(); ++turn) {
      const auto rewards = truth.get_features(turn);
      correct_count +=
          rewards[chosen[turn]] >= rewards[rl::select_greedy_action(rewards, truth.get_mask(turn))] - 0.15F ? 1 : 0;
    }
    return correct_count / static_cast<double>(truth.turn_count());
  }

  const Dataset dataset = make_random_dataset(120, width, action_count);
};

TEST_P(Learners, ChooseAllowedActionsFromTheRowAlone) {
  for (const auto& policy : {make_untrained(), make_trained(dataset)}) {
    for (const bool exploring : {false, true}) {
      const auto batched = dataset.select_actions(*policy, exploring);
      for (std::size_t turn = 0; turn < dataset.turn_count(); ++turn) {
        ASSERT_EQ(dataset.get_mask(turn)[batched[turn]], 1);
        ASSERT_EQ(dataset.select_actions(*policy, exploring, turn, turn + 1)[0], batched[turn]);
      }
    }
  }
}

TEST_P(Learners, TryEveryActionBeforeLearning) {
  EXPECT_THAT(dataset.select_actions(*make_untrained(), true), testing::IsSupersetOf({0, 1, 2, 3, 4}));
}

TEST_P(Learners, FindTheActionWithTheHighestReward) {
  const Dataset single_turns = make_random_dataset(1500, width, action_count, 0.6, 1);
  EXPECT_GT(compute_accuracy(*make_trained(single_turns), single_turns, single_turns), 0.8);
}

TEST_P(Learners, AreInvariantToHowDialoguesAreBatched) {
  const auto unsplit = make_untrained();
  dataset.feed(*unsplit, 0, 120);
  unsplit->update(Metrics());
  const auto split = make_untrained();
  for (std::size_t first = 0; first < 120; first += 3) dataset.feed(*split, first, first + 3);
  split->update(Metrics());
  EXPECT_TRUE(save_state(*unsplit) == save_state(*split));
}

TEST_P(Learners, ForgetEverything) {
  const auto policy = make_trained(make_random_dataset(50, width, action_count));
  policy->forget();
  EXPECT_TRUE(save_state(*policy) == save_state(*make_untrained()));
  dataset.train(*policy);
  EXPECT_TRUE(save_state(*policy) == save_state(*make_trained(dataset)));
}

TEST_P(Learners, ResumeBitForBit) {
  for (const std::size_t stop : {0, 10, 70}) {
    const auto uninterrupted = make_untrained();
    dataset.train(*uninterrupted, 0, stop);
    const auto resumed = make_untrained();
    load_state(*resumed, save_state(*uninterrupted));
    EXPECT_EQ(dataset.select_actions(*resumed, true), dataset.select_actions(*uninterrupted, true));
    dataset.train(*uninterrupted, stop, 120);
    dataset.train(*resumed, stop, 120);
    EXPECT_TRUE(save_state(*resumed) == save_state(*uninterrupted)) << "stopped after " << stop;
  }
}

TEST_P(Learners, RejectMismatchedAndTruncatedStates) {
  std::string bytes = save_state(*make_trained(dataset));
  EXPECT_THROW(load_state(*GetParam().make(width + 1, action_count), bytes), BadInput);
  EXPECT_THROW(load_state(*GetParam().make(width, action_count - 1), bytes), BadInput);
  for (std::size_t length = 0; length < bytes.size(); length += 1 + (length / 8)) {
    EXPECT_THROW(load_state(*make_untrained(), bytes.substr(0, length)), BadInput);
  }
  ++bytes[0];
  EXPECT_THAT([&] { load_state(*make_untrained(), bytes); },
              testing::ThrowsMessage<BadInput>(testing::HasSubstr("format")));
}

TEST_P(Learners, LearnFromCollinearFeaturesWithAnActionUntried) {
  const Dataset plain = make_random_dataset(1500, width, action_count, 0.6, 1);
  Dataset collinear{(2 * width) + 2, action_count + 1};
  for (std::size_t turn = 0; turn < plain.turn_count(); ++turn) {
    std::vector<float> state{0, 1};
    state.append_range(plain.get_features(turn));
    for (const float feature : plain.get_features(turn)) state.push_back(1 - feature);
    std::vector mask(std::from_range, plain.get_mask(turn));
    mask.push_back(0);
    collinear.add_turn(state, mask, plain.actions[turn], plain.rewards[turn]);
    collinear.end_dialogue();
  }
  const auto policy = make_trained(collinear);
  EXPECT_GT(compute_accuracy(*policy, collinear, plain), 0.75);
  std::ranges::fill(collinear.masks, 1);
  EXPECT_NO_THROW(collinear.select_actions(*policy, true));
}

TEST_P(Learners, ThrowOnNanFeatures) {
  Dataset with_nan = dataset;
  with_nan.features[100] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THROW(make_trained(with_nan), std::runtime_error);
}

INSTANTIATE_TEST_SUITE_P(, Learners,
                         testing::Values(make_case<gp::GpSarsa>("GpSarsa", ""),
                                         make_case<gp::GpSarsa>("Pydial", gp::GpSarsa::about().presets[0].settings),
                                         make_case<gp::GpSarsa>("Gaussian", "kernel=gaussian dictionary=40"),
                                         make_case<lspi::Lspi>("Lspi", ""),
                                         make_case<lspi::Lspi>("LspiWithEviction", "capacity=300")),
                         [](const auto& instance) { return instance.param.name; });

template <class Learner>
void expect_same_choices_at_any_scale() {
  const Dataset dataset = make_random_dataset(200, width, action_count);
  auto plain = make_policy<Learner>({width}, action_count);
  dataset.train(plain);
  const auto expected = dataset.select_actions(plain, false);
  for (const auto& [scale, offset] : {std::pair{1e-5F, 0.0F}, {1e5F, 0.0F}, {-0.1F, 30.0F}}) {
    Dataset transformed = dataset;
    for (float& feature : transformed.features) feature = (scale * feature) + offset;
    auto policy = make_policy<Learner>({width}, action_count);
    transformed.train(policy);
    EXPECT_EQ(transformed.select_actions(policy, false), expected) << scale << " x + " << offset;
  }
}

TEST(GpSarsaDefaults, IgnoreTheScaleAndOffsetOfFeatures) { expect_same_choices_at_any_scale<gp::GpSarsa>(); }
TEST(LspiDefaults, IgnoreTheScaleAndOffsetOfFeatures) { expect_same_choices_at_any_scale<lspi::Lspi>(); }

TEST(FeatureBasis, ScalesDownAFeatureWithAnOutlyingRange) {
  Dataset dataset = make_random_dataset(50, width, action_count);
  for (std::size_t turn = 0; turn < dataset.turn_count(); ++turn) dataset.features[turn * width] *= 1000;
  linear::FeatureBasis basis({width}, true, 1e-3);
  basis.extend(dataset.features);
  ASSERT_EQ(basis.size(), 1 + width);
  EXPECT_LT(basis.get_prior_precisions()[2], width);
}

TEST(FeatureBasis, ExcludesComplementsConstantsAndSmallFeatures) {
  Layout layout;
  layout.add("binary", DG_GROUP_CATEGORIES, {"p", "complement"});
  layout.add("others", DG_GROUP_REALS, {"constant", "q", "not q"});  // Labels have no effect.
  linear::FeatureBasis basis(layout, true, 1e-3);
  basis.extend(std::vector<float>{0, 1, 7, 0, 0, /**/ 1, 0, 7, 0.01, 2});
  linear::BasisBuffer state;
  basis.expand(std::vector<float>{0.5, 0.5, 7, 0.01, 3}, state);
  EXPECT_THAT(state.indices, testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(state.values, testing::ElementsAre(1, 0.5, 3));
}

TEST(FeatureBasis, RejectsTooManyFeatures) {
  constexpr std::size_t too_many = linear::FeatureBasis::max_size + 1;
  EXPECT_THROW(linear::FeatureBasis({too_many}, false, 0).extend(std::vector<float>(too_many, 1)), BadInput);
}

}  // namespace
}  // namespace dialgym::policy_testing
