#include "slot-shared/network.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include <dialgym/error.hpp>

namespace dialgym::slot_shared {
namespace {

constexpr Shape shape{.general_width = 5, .slot_width = 4, .general_actions = 3, .slot_actions = 2};

std::vector<float> create_random_vector(std::size_t count, Random& random) {
  std::vector<float> inputs(count);
  for (float& value : inputs) value = static_cast<float>(random.uniform() - 0.4);
  return inputs;
}

struct SmallNetwork : testing::Test {
  std::vector<float> compute_values(State state) {
    std::vector<float> values(shape.actions(state.slots));
    network.add_values(weights, {&state, 1}, values);
    return values;
  }

  Random random{1};
  Network network{shape, 6, 7};
  std::vector<float> weights = create_random_vector(network.create_initial_weights(random).size(), random);
};

TEST_F(SmallNetwork, GradientAgreesWithFiniteDifferencesOverMixedDomains) {
  std::vector<std::vector<float>> inputs;
  std::vector<Sample> samples;
  for (std::size_t index = 0; index < 24; ++index) {
    const std::size_t slots = index % 4;
    std::vector<float>& input = inputs.emplace_back(create_random_vector(shape.width(slots), random));
    // Unmentioned slots have equal inputs, so they tie in max pooling.
    if (slots == 3) std::copy_n(&input[shape.inputs(0)], shape.slot_width, &input[shape.inputs(1)]);
    samples.push_back(
        {{input.data(), slots}, random.below(shape.actions(slots)), static_cast<float>(random.uniform())});
  }
  std::vector<float> gradient(weights.size());
  std::vector<float> unused(weights.size());
  const float loss = network.compute_loss(weights, samples, gradient);

  double expected = 0;
  for (const auto& [state, action, target] : samples)
    expected += std::pow(compute_values(state)[action] - target, 2) / 2;
  EXPECT_NEAR(loss, expected / static_cast<double>(samples.size()), 1e-5);

  constexpr float step = 1e-3F;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    std::vector<float> perturbed = weights;
    perturbed[index] += step;
    const float upper_loss = network.compute_loss(perturbed, samples, unused);
    perturbed[index] -= 2 * step;
    EXPECT_NEAR(gradient[index], (upper_loss - network.compute_loss(perturbed, samples, unused)) / (2 * step), 2e-3)
        << index;
  }
  EXPECT_GT(std::ranges::count_if(gradient, [](float derivative) { return std::abs(derivative) > 0.01; }),
            weights.size() / 4);
}

TEST_F(SmallNetwork, SwappingTwoSlotsSwapsTheirValuesAndChangesNoOther) {
  std::vector<float> inputs = create_random_vector(shape.width(3), random);
  std::vector<float> expected = compute_values({inputs.data(), 3});
  ASSERT_NE(expected[shape.actions(0)], expected[shape.actions(2)]);
  std::swap_ranges(&inputs[shape.inputs(0)], &inputs[shape.inputs(1)], &inputs[shape.inputs(2)]);
  std::swap_ranges(&expected[shape.actions(0)], &expected[shape.actions(1)], &expected[shape.actions(2)]);
  EXPECT_THAT(compute_values({inputs.data(), 3}), testing::Pointwise(testing::FloatNear(1e-5F), expected));
}

// Without slot features, a damaged slot count in a saved dialogue passes the checks of the state's width.
TEST(Network, RejectsASlotCountWhoseActivationsExceedTheMemoryLimit) {
  const Network network({.general_width = 5, .general_actions = 3}, 48, 72);
  EXPECT_NO_THROW(network.check_memory(3, 25, 24));
  EXPECT_THAT([&] { network.check_memory(3, 25, 65'535); },
              testing::ThrowsMessage<BadInput>(testing::HasSubstr("65535 slots")));
}

}  // namespace
}  // namespace dialgym::slot_shared
