#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include <gmock/gmock.h>

#include "plugins/policies/policy_testing.hpp"
#include "rl/action_selection.hpp"
#include "rl/policy_gradient.hpp"
#include "rl/replay_buffer.hpp"
#include "rl/returns.hpp"
#include "rl/warm_up.hpp"

namespace dialgym::rl {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using TestEpisode = Episode<std::uint16_t>;

// Step t has the row {0, t + 1, 5}.
TestEpisode make_episode(std::size_t step_count) {
  TestEpisode episode{.row_width = 3, .mask_width = 2};
  for (std::size_t step = 0; step < step_count; ++step) {
    episode.add_dense_step(std::array{0.0F, static_cast<float>(step + 1), 5.0F}, std::array<float, 3>{},
                           std::array<std::uint8_t, 2>{0, 1}, 1, -1);
  }
  return episode;
}

TEST(Advantages, RunFromOneStepToTheWholeReturn) {
  const std::vector rewards{-1.0F, -1.0F, 8.0F};
  const std::vector values{1.0F, 2.0F, 3.0F};
  EXPECT_EQ(compute_advantages(rewards, values, std::vector(3, 1.0F), 0.5F), (std::vector{-0.5F, 1.0F, 5.0F}));
  EXPECT_EQ(compute_advantages(rewards, values, std::vector(3, 0.0F), 0.5F), (std::vector{-1.0F, -1.5F, 5.0F}));
}

TEST(Episode, StoresOnlyTheEntriesThatDifferFromTheReference) {
  TestEpisode episode = make_episode(1);
  std::array row{0.0F, 1.0F, 5.0F};
  episode.add_dense_step(std::array{7.0F, 1.0F, 0.0F}, row, std::array<std::uint8_t, 2>{1, 0}, 0, 3);
  EXPECT_THAT(episode.get_row(0).indices, ElementsAre(1, 2));
  EXPECT_THAT(episode.get_row(1).indices, ElementsAre(0, 2));
  EXPECT_THAT(episode.get_mask(1), ElementsAre(1, 0));
  episode.scatter_row(1, row);
  EXPECT_THAT(row, ElementsAre(7, 1, 0));
}

TEST(Episode, ValidationRejectsEachKindOfDamage) {
  EXPECT_NO_THROW(make_episode(2).validate(2));
  EXPECT_THROW(make_episode(0).validate(2), BadInput);
  const std::vector<std::function<void(TestEpisode&)>> corruptions{
      [](TestEpisode& episode) { episode.offsets[1] = 9; },
      [](TestEpisode& episode) { episode.indices[0] = 3; },
      [](TestEpisode& episode) { episode.values[0] = std::numeric_limits<float>::infinity(); },
      [](TestEpisode& episode) { episode.masks[3] = 0; },
      [](TestEpisode& episode) { episode.actions[0] = -1; },
      [](TestEpisode& episode) { episode.actions[0] = 2; },
      [](TestEpisode& episode) { episode.rewards.pop_back(); },
  };
  for (const auto& corrupt : corruptions) {
    TestEpisode episode = make_episode(2);
    corrupt(episode);
    EXPECT_THROW(episode.validate(2), BadInput) << "corruption " << &corrupt - corruptions.data();
  }
}

TEST(ReplayBuffer, EvictsTheOldestEpisodeAndSamplesByAge) {
  ReplayBuffer<std::uint16_t> buffer;
  for (const std::size_t step_count : {1, 2, 3}) buffer.add(make_episode(step_count));
  buffer.evict_oldest();
  EXPECT_EQ(buffer.step_count(), 5);
  std::vector<std::size_t> sizes;
  for (const auto* episode : buffer.sample(6, [age = 1UZ] mutable { return age ^= 1; }))
    sizes.push_back(episode->size());
  EXPECT_THAT(sizes, ElementsAre(3, 2, 3));
}

TEST(Returns, AreDiscountedSumsInWhichOnlyNonTerminalCostsAreScaled) {
  const std::array rewards{-4.0F, 2.0F, -8.0F};
  std::array<double, 3> returns{};
  compute_returns(
      rewards.size(), 0.5, [&](std::size_t step) { return scale_cost(rewards, step, 0.25); },
      [&](std::size_t step, double step_return) { return returns.at(step) = step_return; });
  EXPECT_THAT(returns, ElementsAre(-2, -2, -8));
}

std::array<double, 3> measure_frequencies(const std::function<std::size_t()>& sample) {
  constexpr int sample_count = 40'000;
  std::array<double, 3> frequencies{};
  for (int index = 0; index < sample_count; ++index) frequencies.at(sample()) += 1.0 / sample_count;
  return frequencies;
}

TEST(ActionSampler, MixesASoftmaxWithThePriorOverAllowedActions) {
  ActionSampler sampler{.epsilon = 0.2, .temperature = 2};
  const std::array values{0.0, 9.0, 2 * std::log(3)};
  const auto is_allowed = [](std::size_t index) { return index != 1; };
  const auto get_value = [&](std::size_t index) { return values.at(index); };
  EXPECT_THAT(measure_frequencies([&] { return sampler.sample(3, is_allowed, get_value); }),
              Pointwise(DoubleNear(0.01), {0.1 + (0.8 / 4), 0.0, 0.1 + (0.8 * 3 / 4)}));
  const std::array log_prior{0.0, 0.0, -std::log(3)};
  EXPECT_THAT(measure_frequencies([&] { return sampler.sample(3, is_allowed, get_value, log_prior); }),
              Pointwise(DoubleNear(0.01), {0.15 + 0.4, 0.0, 0.05 + 0.4}));
}

TEST(KindPrior, GivesAllSlotActionsOfAKindTheWeightOfOneAction) {
  const std::vector<double> log_prior = compute_kind_log_prior(
      {.actions = {{.kind = "request", .slot = 0}, {.kind = "request", .slot = 1}, {.kind = "inform"}}});
  Random random(1);
  EXPECT_THAT(
      measure_frequencies([&] { return sample_action(log_prior, std::array<std::uint8_t, 3>{1, 1, 1}, random); }),
      Pointwise(DoubleNear(0.01), {0.25, 0.25, 0.5}));
}

// Dialogues of two turns: action 0, then action 1, which ends them.
class WarmUpTest : public testing::Test {
 public:
  void observe(const Dialogues& dialogues) {
    for (std::size_t index = 0; index < dialogues.count; ++index) warm_up.observe(dialogues, index);
  }

  void play(std::size_t count, bool is_success, bool can_quit = true) {
    policy_testing::Dataset dataset{1, 2};
    for (; dataset.dialogue_count() < count; dataset.end_dialogue()) {
      dataset.add_turn(std::array{0.0F}, std::array<std::uint8_t, 2>{1, can_quit}, 0, -1);
      dataset.add_turn(std::array{1.0F}, std::array<std::uint8_t, 2>{1, 1}, 1, is_success ? 19 : -1);
    }
    dataset.feed(*this, 0, count);
  }

  WarmUp warm_up{400, 2};
};

TEST_F(WarmUpTest, IsLinearWhileHalfOfTheDialoguesSucceed) {
  for (int pair = 1; pair <= 400; ++pair) {
    play(1, true);
    play(1, false);
    ASSERT_DOUBLE_EQ(warm_up.get_cost_scale(), std::min(1.0, pair / 200.0));
  }
}

TEST_F(WarmUpTest, RestartsOnAStallAndThenFollowsTheSuccesses) {
  play(1, true);
  play(98, false);
  EXPECT_FALSE(warm_up.has_restarted());
  play(1, false);
  EXPECT_TRUE(warm_up.has_restarted());
  play(1000, false);
  EXPECT_EQ(warm_up.get_age(), 1000);
  EXPECT_EQ(warm_up.get_cost_scale(), 0);
  play(300, true);
  play(100, false);
  EXPECT_EQ(warm_up.get_cost_scale(), 0.5);
}

TEST_F(WarmUpTest, RestartsOnAStallAfterItsDuration) {
  play(1000, true);
  play(50, false);
  EXPECT_EQ(warm_up.get_cost_scale(), 0);
}

TEST_F(WarmUpTest, NeverRestartsIfTheMaskForbidsQuitting) {
  play(1, true, false);
  play(1000, false);
  EXPECT_EQ(warm_up.get_cost_scale(), 1);
  EXPECT_EQ(warm_up.get_age(), 1001);
}

TEST_F(WarmUpTest, EndsAtTheFullCostOnATaskWithoutPositiveRewards) {
  play(499, false);
  EXPECT_EQ(warm_up.get_cost_scale(), 0);
  for (const std::size_t count : {1, 1000}) {
    play(count, false);
    EXPECT_EQ(warm_up.get_cost_scale(), 1);
  }
}

TEST_F(WarmUpTest, RestartsAtTheSameEpisodeAfterLoading) {
  play(1, true);
  play(98, false);
  std::string bytes;
  Writer writer(sink_into(bytes));
  warm_up.save(writer);
  warm_up.reset();
  Reader reader(std::as_bytes(std::span(bytes)));
  warm_up.load(reader);
  play(1, false);
  EXPECT_TRUE(warm_up.has_restarted());
}

}  // namespace
}  // namespace dialgym::rl
