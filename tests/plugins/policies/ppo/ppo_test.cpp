#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include <dialgym/abi/entry_roles.h>

#include "plugins/policies/policy_testing.hpp"
#include "ppo/cloning.hpp"
#include "ppo/ppo.hpp"

namespace dialgym::ppo {
namespace {

// Five actions, of which one is masked. As sets, they are in three groups.
class DistributionTest : public testing::TestWithParam<bool> {
 protected:
  DistributionTest() {
    Random random(1);
    for (auto* values : {&logits, &reference}) {
      for (float& logit : *values) logit = static_cast<float>((4 * random.uniform()) - 2);
    }
    for (unsigned bits = 0; bits < 32; ++bits) {
      std::vector<std::int32_t> action;
      for (std::int32_t index = 0; index < 5; ++index) {
        if ((bits >> index & 1U) != 0) action.push_back(index);
      }
      if (!std::ranges::contains(action, 1) && (GetParam() || action.size() == 1)) actions.push_back(action);
    }
  }

  Distribution::Evaluation evaluate(ActionSet action) {
    return distribution->evaluate(logits, reference, mask, action, log_probability_gradient, divergence_gradient);
  }

  std::unique_ptr<Distribution> distribution =
      make_distribution({.actions = {{"a", "x"}, {"b", "x"}, {"c", "y"}, {"d", "x"}, {"e", "x", DG_NONE, 0}},
                         .is_multi_binary = GetParam()},
                        0.1);
  std::vector<std::uint8_t> mask{1, 0, 1, 1, 1};
  std::vector<float> logits = distribution->get_initial_logits();
  std::vector<float> reference = logits;
  std::vector<float> log_probability_gradient = logits;
  std::vector<float> divergence_gradient = logits;
  std::vector<std::vector<std::int32_t>> actions;  // All that the mask allows.
};

TEST_P(DistributionTest, ProbabilitiesSumToOneAndAreTheFrequenciesOfSamples) {
  constexpr int sample_count = 40'000;
  std::map<std::vector<std::int32_t>, double> frequencies;
  Random random(2);
  std::vector<std::int32_t> sampled;
  for (int count = 0; count < sample_count; ++count) {
    distribution->sample(logits, mask, &random, sampled);
    frequencies[sampled] += 1.0 / sample_count;
  }
  double sum = 0;
  for (const auto& action : actions) {
    const double probability = std::exp(evaluate(action).log_probability);
    EXPECT_NEAR(frequencies[action], probability, 4 * std::sqrt(probability / sample_count));
    sum += probability;
  }
  EXPECT_NEAR(sum, 1, 1e-5);
  EXPECT_EQ(frequencies.size(), actions.size());
}

TEST_P(DistributionTest, GradientsMatchFiniteDifferences) {
  constexpr float step = 0.01F;
  for (const auto& action : actions) {
    for (std::size_t index = 0; index < logits.size(); ++index) {
      logits[index] += step;
      const Distribution::Evaluation above = evaluate(action);
      logits[index] -= 2 * step;
      const Distribution::Evaluation below = evaluate(action);
      logits[index] += step;
      evaluate(action);
      EXPECT_NEAR(log_probability_gradient[index], (above.log_probability - below.log_probability) / (2 * step), 1e-3);
      EXPECT_NEAR(divergence_gradient[index], (above.divergence - below.divergence) / (2 * step), 1e-3);
    }
  }
}

// A set hides the gates of its empty groups, so its own divergence is at most that of the gates and members.
TEST_P(DistributionTest, DivergenceAgreesWithTheSumOverAllActions) {
  double expected = 0;
  for (const auto& action : actions) {
    const double log_probability = evaluate(action).log_probability;
    logits.swap(reference);
    expected += std::exp(log_probability) * (log_probability - evaluate(action).log_probability);
    logits.swap(reference);
  }
  EXPECT_GE(evaluate(actions.back()).divergence, expected - 1e-5);
  if (!GetParam()) {
    EXPECT_NEAR(evaluate(actions.back()).divergence, expected, 1e-5);
  }
  reference = logits;
  EXPECT_NEAR(evaluate(actions.back()).divergence, 0, 1e-6);
}

TEST_P(DistributionTest, ExtremeLogitsGiveFiniteResults) {
  for (std::size_t index = 0; index < logits.size(); ++index) logits[index] = index % 2 == 0 ? 200 : -200;
  for (const auto& action : actions) {
    const auto [log_probability, divergence] = evaluate(action);
    EXPECT_TRUE(std::isfinite(log_probability + divergence +
                              std::ranges::fold_left(log_probability_gradient, 0.0F, std::plus{})));
  }
}

INSTANTIATE_TEST_SUITE_P(DiscreteAndMultiBinary, DistributionTest, testing::Bool());

// Two dialogues: "hungry" is answered by the actions 1 and 0, and then "tired" by 2; and "tired" by 2.
constexpr dg_token vocabulary[]{
    {"a", 0}, {"b", 1}, {"c", 2}, {"hungry", DG_NONE}, {"tired", DG_NONE}, {"unlabelled", DG_NONE}};
constexpr std::size_t offsets[]{0, 7, 9};
constexpr std::int32_t tokens[]{3, 5, 1, 0, 4, 2, 3, 4, 2};
constexpr dg_corpus corpus{sizeof corpus, 6, vocabulary, 2, offsets, tokens};
const Layout features{.width = 3, .labels = {"other", "tired", "hungry"}};

TEST(PpoCloning, ConvertsTokensToTurns) {
  using testing::ElementsAre;
  const Rollout sets = convert_corpus(corpus, features, InputView({}, features, 0, false), true);
  EXPECT_THAT(sets.members, ElementsAre(0, 1, 2, 2));
  EXPECT_THAT(sets.member_offsets, ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(sets.episode.indices, ElementsAre(2, 1, 1));
  const Rollout indexes = convert_corpus(corpus, features, InputView({}, features, 0, false), false);
  EXPECT_THAT(indexes.members, ElementsAre(1, 0, 2, 2));
  EXPECT_THAT(indexes.episode.offsets, ElementsAre(0, 1, 1, 2, 3));
}

TEST(PpoCloning, RepeatsTheCorpusWhateverTheOtherFeaturesAre) {
  auto policy = policy_testing::make_policy<Ppo>(features, 3, "cloning_epochs=200");
  policy.pretrain(corpus, Metrics());
  policy_testing::Dataset states{3, 3};
  for (const auto& state : {std::array{50.0F, 0.0F, 1.0F}, {50.0F, 1.0F, 0.0F}, {50.0F, 0.0F, 0.0F}}) {
    states.add_turn(state, std::vector<std::uint8_t>(3, 1), 0, 0);
  }
  EXPECT_THAT(states.select_actions(policy, true), testing::ElementsAre(1, 2, 0));
}

void expect_gradient_matches_finite_differences(Network& network, std::span<const Input> inputs, Random& random) {
  std::vector<float> parameters(network.parameters().size());
  for (float& parameter : parameters) parameter = static_cast<float>((0.5 * random.uniform()) - 0.2);
  Network::Matrix weights = network.forward(inputs);
  for (float& weight : weights.reshaped()) weight = static_cast<float>(random.uniform() - 0.3);
  const auto compute_loss = [&] {
    network.set_parameters(parameters);
    return network.forward(inputs).cwiseProduct(weights).sum();
  };
  const float loss = compute_loss();
  EXPECT_GT(network.backward(inputs, weights), 1);
  constexpr float step = 1e-2F;
  for (std::size_t index = 0; float& parameter : parameters) {
    parameter += step;
    const float right_slope = (compute_loss() - loss) / step;
    parameter -= 2 * step;
    const float left_slope = (loss - compute_loss()) / step;
    parameter += step;
    // The two slopes differ where a step crosses the kink of a ReLU.
    EXPECT_NEAR(network.gradient()[index++], (left_slope + right_slope) / 2, 2e-3 + std::abs(left_slope - right_slope));
  }
}

TEST(PpoNetwork, GradientMatchesFiniteDifferences) {
  Random random(3);
  Network network({6, 75, 4, 3}, nullptr, std::vector{0.0F, 0.0F, 0.0F}, random);  // 75 has tiles of each size.
  const std::vector<std::uint32_t> indices{0, 2, 5, 2, 3};
  const std::vector values{1.0F, 0.5F, -0.7F, 0.9F, 0.3F};
  const std::vector<Input> inputs{{std::span(indices).first(3), std::span(values).first(3)},
                                  {std::span(indices).last(2), std::span(values).last(2)}};
  expect_gradient_matches_finite_differences(network, inputs, random);
}

// Two subtasks with two slots each. An entry says that the user requested a slot, or that the system informed it.
class SharedWeightsTest : public testing::Test {
 protected:
  SharedWeightsTest() {
    for (std::int32_t slot = 0; slot < 4; ++slot) {
      const std::string name = std::to_string(slot);
      task.slots.push_back({name, slot / 2});
      task.actions.push_back({"inform" + name, "inform", slot, slot / 2});
      task.observation.add(name, DG_GROUP_PROBABILITIES, {"requested" + name, "informed" + name});
      roles.push_back({DG_ENTRY_USER_TURN, 0, slot, slot / 2});
      roles.push_back({DG_ENTRY_SYSTEM_TURN, 0, slot, slot / 2});
    }
    extension.entries = roles.data();
  }

  InputView create_view() const { return {task, task.observation, 0, true}; }
  std::vector<float> write_view(const std::vector<float>& observation) const {
    std::vector<float> input(create_view().width());
    create_view().write(observation, input);
    return input;
  }

  std::vector<dg_entry_role> roles;
  dg_entry_roles extension{sizeof extension, nullptr};
  TaskSpec task{
      .subtasks = {"a", "b"}, .extensions = {{DG_EXTENSION_ENTRY_ROLES, &extension}}, .is_multi_binary = true};
};

TEST_F(SharedWeightsTest, TheActiveSubtaskIsTheUsersOrElseTheSystems) {
  EXPECT_EQ(write_view({0.1F, 0, 0, 0, 0, 1, 0, 1})[0], 1);
  EXPECT_EQ(write_view({0, 0, 0, 0, 0, 1, 0, 1})[1], 1);
  EXPECT_EQ(write_view({0, 1, 0, 0, 0, 0, 0, 0})[0], 1);
}

TEST_F(SharedWeightsTest, OtherFeaturesGetNoSubtaskView) {
  EXPECT_TRUE(create_view().get_subtask_view());
  EXPECT_FALSE(InputView(task, features, 0, true).get_subtask_view());
}

TEST_F(SharedWeightsTest, RejectsARoleOutOfRange) {
  roles[3].slot = 4;
  EXPECT_THROW(create_view(), BadInput);
}

TEST_F(SharedWeightsTest, GradientMatchesFiniteDifferences) {
  const std::optional<SubtaskView> view = SubtaskView::create(task, task.observation);
  if (!view) FAIL();
  const auto head = std::make_shared<const SharedHead>(task, *view, make_distribution(task, 0.1)->describe_logits());
  Random random(4);
  Network network({view->width(), 5, head->get_mlp_output_count()}, head, {}, random);
  rl::Episode<std::uint32_t> episode;
  const std::vector<float> zeros(view->width());
  episode.add_dense_step(write_view({0.3F, 1, 0, 0, 0, 1, 0, 0}), zeros, {}, 0, 0);
  episode.add_dense_step(write_view({0, 0, 0, 1, 1, 0, 0.5F, 1}), zeros, {}, 0, 0);
  expect_gradient_matches_finite_differences(network, std::array{episode.get_row(0), episode.get_row(1)}, random);
}

}  // namespace
}  // namespace dialgym::ppo
