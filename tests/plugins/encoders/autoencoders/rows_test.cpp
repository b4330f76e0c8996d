#include <map>

#include <gmock/gmock.h>

#include "nn/belief_view.hpp"
#include "plugins/encoders/autoencoders/training_set.hpp"

namespace dialgym::autoencoders {
namespace {

using nn::BeliefView;
using testing::ElementsAre;
using Row = std::vector<float>;

Layout create_layout() {
  Layout layout;
  Group& slot = layout.add("food", DG_GROUP_VALUES, {"thai", "greek", "none", "dontcare", "swiss"});
  slot.none_entry = 2;
  slot.dontcare_entry = 3;
  layout.add("flag", DG_GROUP_PROBABILITIES, {"flag"});
  return layout;
}

Row compute_belief_view(std::size_t top_values, const Row& belief, const Row& sort_keys) {
  const BeliefView view(create_layout(), top_values);
  Row result(view.width(), -1);
  view.write(belief, sort_keys, result);
  return result;
}

TEST(BeliefView, KeepsOtherEntriesThenRanksTheValues) {
  const Row belief{1, 8, 16, 4, 2, 32};
  EXPECT_THAT(compute_belief_view(2, belief, belief), ElementsAre(16, 32, 8, 4, 3));
  EXPECT_THAT(compute_belief_view(5, belief, belief), ElementsAre(16, 32, 8, 4, 2, 1, 0, 0));
  EXPECT_EQ(compute_belief_view(0, belief, belief), belief);
}

TEST(BeliefView, FindsAValueAtAnyIndexOfAWideSlot) {
  for (std::size_t value_count = 1; value_count <= 20; ++value_count) {
    Layout layout;
    layout.add("flag", DG_GROUP_PROBABILITIES, {"flag"});
    layout.add("food", DG_GROUP_VALUES, std::vector<std::string>(value_count, "value"));
    const BeliefView view(layout, 1);
    for (std::size_t entry = 1; entry <= value_count; ++entry) {
      Row belief(layout.width);
      belief[entry] = 0.5;
      Row result(view.width());
      view.write(belief, belief, result);
      EXPECT_THAT(result, ElementsAre(0, 0.5, 0)) << value_count << ' ' << entry;
    }
  }
}

TEST(BeliefView, RanksByTheSortKeys) {
  const Row noisy{0.25, 0, 0.25, 0, 0.5, 0};
  EXPECT_THAT(compute_belief_view(2, {0, 0, 0, 0, 1, 1}, noisy), ElementsAre(0, 1, 1, 0, 0));
  EXPECT_THAT(compute_belief_view(2, {1, 0, 0, 0, 0, 1}, noisy), ElementsAre(0, 1, 0, 1, 0));
  EXPECT_THAT(compute_belief_view(2, {0, 1, 0, 0, 0, 1}, noisy), ElementsAre(0, 1, 0, 0, 1));
  EXPECT_THAT(compute_belief_view(3, {0, 1, 0, 0, 0, 1}, noisy), ElementsAre(0, 1, 0, 0, 0, 1));
}

TEST(BeliefView, WeightsBeliefsByErrorRate) {
  BeliefView view(create_layout(), 1, /*with_error_rates=*/true);
  // Thai was never wrong and Greek always, so a value that was never heard has an error rate of 0.5.
  view.estimate_error_rates(std::vector<double>{96, 96, 0, 0, 0, 0}, std::vector<double>{0, 96, 0, 0, 0, 0});
  const Row belief{0.5, 0.25, 0, 0, 0.25, 0};
  Row result(view.width());
  view.write(belief, belief, result);
  EXPECT_THAT(result, ElementsAre(0, 0, 0.5, 0.5, testing::FloatEq((0.5F * 0.02F) + (0.25F * 0.98F) + (0.25F * 0.5F))));
}

TEST(Corruption, DrawsAnyValueAtTheErrorRateAndLeavesTheRest) {
  const Layout layout = create_layout();
  const Row unmentioned{0, 0, 1, 0, 0, 1};
  Random random(1);
  Row mean(6);
  for (int draw = 0; draw < 10'000; ++draw) {
    Row belief{1, 0, 0, 0, 0, 1};
    corrupt_belief(belief, layout, 0.4, random);
    for (std::size_t entry = 0; entry < 6; ++entry) mean[entry] += belief[entry] / 10'000;
    belief = unmentioned;
    corrupt_belief(belief, layout, 0.4, random);
    ASSERT_EQ(belief, unmentioned);
  }
  EXPECT_THAT(mean, testing::Pointwise(testing::FloatNear(0.015F), Row{0.7, 0.1, 0, 0.1, 0.1, 1}));
}

TEST(BatchSampler, MergesRepeatedRows) {
  TrainingSet set(4);
  for (const Row& row : {Row{0, 1, 0, 0}, Row{0, 2, 0, 3}, Row{0, 1, 0, 0}, Row{0, 1, 0, 0}}) set.add(row);
  BatchSampler sampler(set, 10, Random(1));
  const Batch& batch = sampler.sample_batch();
  EXPECT_THAT(batch.inputs, ElementsAre(0, 1, 0, 0, 0, 2, 0, 3));
  EXPECT_EQ(batch.get_targets(), batch.inputs);
  EXPECT_THAT(batch.weights, ElementsAre(0.75, 0.25));
}

TEST(BatchSampler, WeightsEachRowByItsFrequency) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    TrainingSet set(1);
    std::map<float, double> frequencies;
    for (int turn = 0; turn < 100; ++turn) {
      const auto input = static_cast<float>(random.below(1 + random.below(20)));
      set.add(Row{input}, Row{-input});
      frequencies[input] += 0.01;
    }
    const std::size_t max_rows = 1 + seed;
    const bool all_fit = max_rows >= frequencies.size();
    const int draws = all_fit ? 1 : 5000;
    BatchSampler sampler(set, max_rows, random);
    for (int draw = 0; draw < draws; ++draw) {
      const Batch& batch = sampler.sample_batch();
      ASSERT_EQ(batch.weights.size(), std::min(max_rows, frequencies.size()));
      for (std::size_t row = 0; row < batch.weights.size(); ++row) {
        ASSERT_EQ(batch.targets[row], -batch.inputs[row]);
        frequencies.at(batch.inputs[row]) -= static_cast<double>(batch.weights[row]) / draws;
      }
    }
    for (const auto& [input, residual] : frequencies)
      EXPECT_NEAR(residual, 0, all_fit ? 1e-6 : 1e-3) << seed << ' ' << input;
  }
}

}  // namespace
}  // namespace dialgym::autoencoders
