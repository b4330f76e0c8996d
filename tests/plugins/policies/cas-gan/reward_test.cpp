#include "cas-gan/policy_gradient.hpp"
#include "small_networks.hpp"

namespace dialgym::cas_gan {
namespace {

using nn::to_vector;
using testing::DoubleNear;
using testing::FloatNear;
using testing::Pointwise;

TEST(Rollouts, SharingPrefixesGivesThePlainLoopsValues) {
  for (const bool structured : {true, false}) {
    const SmallNetworks networks(11, 9, structured, create_graph_config(6));
    const LanguageModel model = networks.generator.freeze();
    const std::vector<Sequence> samples = model.sample(1, 30);
    const auto values = estimate_prefix_values(model, networks.discriminator.freeze(), {3}, samples, 2);
    const auto expected = estimate_baseline_prefix_values(networks, 3, samples, 2);
    ASSERT_EQ(values.size(), 30U);
    for (const auto [actual, plain] : std::views::zip(values, expected))
      EXPECT_THAT(actual, Pointwise(FloatNear(1e-5F), plain));
    EXPECT_NE(values, estimate_prefix_values(model, networks.discriminator.freeze(), {3}, samples, 3));
  }
}

TEST(Rollouts, BleuHasItsWeightInTheScore) {
  const SmallNetworks networks(11, 9, true, create_graph_config(6));
  const LanguageModel model = networks.generator.freeze();
  const std::vector<Sequence> corpus{{1, 2, 3, 4, 5, 11}};
  const Bleu bleu(corpus);
  const FrozenDiscriminator discriminator = networks.discriminator.freeze();
  EXPECT_NEAR(estimate_prefix_values(model, discriminator, {1, &bleu, 0.25}, corpus, 1)[0].back(),
              0.25 + (0.75 * estimate_prefix_values(model, discriminator, {1}, corpus, 1)[0].back()), 1e-6);
}

// The tests in Python compare self-BLEU with NLTK's.
TEST(Bleu, AgainstOthersIsSelfBleu) {
  const std::vector<Sequence> all = SmallNetworks(4, 12, true, create_graph_config(4)).generator.freeze().sample(1, 25);
  for (std::size_t index = 0; index < all.size(); ++index) {
    std::vector<Sequence> others = all;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(index));
    EXPECT_THAT(Bleu(all).of_reference(all[index]), Pointwise(DoubleNear(1e-12), Bleu(others).of(all[index])));
  }
}

TEST(Adversary, DistinguishesSequencesByOrderAlone) {
  SmallNetworks networks(3, 4, true, create_graph_config(4));
  const std::vector<Sequence> real{{0, 1, 2, 3}};
  const std::vector<Sequence> fake{{1, 0, 2, 3}};
  Adversary adversary({.widths = 2, .filters = 8, .dropout = 0.25, .rate = 0.02, .rollouts = 1}, real, 3,
                      networks.backend);
  Random random(1);
  for (int step = 0; step < 100; ++step) adversary.train(fake, random);
  EXPECT_GT(adversary.estimate_values(networks.generator.freeze(), real, 1)[0].back(), 0.9);
  EXPECT_LT(adversary.estimate_values(networks.generator.freeze(), fake, 1)[0].back(), 0.1);
}

TEST(Discriminator, FrozenScoresAreLibTorchs) {
  SmallNetworks networks(11, 9, true, create_graph_config(6));
  const std::vector<Sequence> samples = networks.generator.freeze().sample(1, 30);
  for (const bool scores_windows : {false, true}) {
    const Discriminator discriminator({.widths = 3, .filters = 7, .scores_windows = scores_windows}, 11,
                                      networks.backend);
    for (const auto [target, source] :
         std::views::zip(discriminator.parameters(), networks.discriminator.parameters())) {
      target.detach().copy_(source.detach());
    }
    const FrozenDiscriminator frozen = discriminator.freeze();
    std::vector<float> scores;
    for (const Sequence& sample : samples) {
      scores.append_range(scores_windows ? frozen.score_windows(sample) : std::vector{frozen.score_sequence(sample)});
    }
    EXPECT_THAT(scores, Pointwise(FloatNear(1e-5F), to_vector(discriminator.compute_logits(samples, false).sigmoid())));
  }
}

TEST(Adversary, WithoutPoolingPenalisesOnlyTheTokenThatDiffers) {
  SmallNetworks networks(3, 4, true, create_graph_config(4));
  const std::vector<Sequence> real{{0, 1, 3}};
  const std::vector<Sequence> fake{{0, 1, 2, 3}};
  Adversary adversary({.widths = 2, .filters = 8, .rate = 0.02, .scores_windows = true}, real, 3, networks.backend);
  Random random(1);
  for (int step = 0; step < 200; ++step) adversary.train(fake, random);
  // A shared window is 1/3 of the real windows and 1/4 of the generated ones, so its optimal score is 4/7.
  constexpr float shared = (4.0F / 7 - 0.5F) / 4;
  EXPECT_THAT(
      adversary.estimate_values(networks.generator.freeze(), fake, 1)[0],
      Pointwise(FloatNear(0.005F), {0.5F + shared, 0.5F + (2 * shared), 0.375F + (2 * shared), 0.25F + (2 * shared)}));
  EXPECT_EQ(adversary.measure_auc(real, fake), 1);
}

TEST(Auc, IsTheFractionOfCorrectlyOrderedPairs) {
  Random random(101);
  std::vector<float> positives(37), negatives(23);
  for (float& score : positives) score = static_cast<float>(2 + random.below(8));
  for (float& score : negatives) score = static_cast<float>(random.below(8));
  double ordered_count = 0;
  for (const auto [positive, negative] : std::views::cartesian_product(positives, negatives)) {
    if (positive >= negative) ordered_count += positive > negative ? 1 : 0.5;
  }
  EXPECT_DOUBLE_EQ(compute_auc(positives, negatives), ordered_count / (37 * 23));
}

TEST(ClippedLoss, HasReinforcesGradientUntilItsClip) {
  const Backend backend({}, 1);
  const std::vector ratios{1.0F, 1.0F, 1.5F, 1.5F, 0.5F, 0.5F};
  const std::vector advantages{6.0F, -6.0F, 6.0F, -6.0F, 6.0F, -6.0F};
  const Tensor logarithms = backend.wrap_floats(ratios, {6}).log().requires_grad_();
  const Tensor loss = compute_clipped_loss(logarithms.exp(), backend.wrap_floats(advantages, {6}), 0.2, backend);
  EXPECT_THAT(to_vector(nn::compute_gradients(loss, {logarithms})[0]),
              Pointwise(FloatNear(1e-6F), {-1.0F, 1.0F, 0.0F, 1.5F, -0.5F, 0.0F}));
}

TEST(Actor, DrawsFromTheDistributionThatItTrains) {
  SmallNetworks networks(5, 6, true, create_graph_config(8));
  Layout layout;
  layout.add("slot", DG_GROUP_VALUES, {"a", "b", "none"}).none_entry = 2;
  layout.add("count", DG_GROUP_REALS, {"count"});
  Actor actor({.hidden = 8, .prior = 1, .floor = 0.3}, networks.task, layout, networks.generator, networks.backend);
  for (const Tensor& parameter : actor.parameters())
    parameter.detach().copy_(networks.backend.sample_normal(parameter.sizes(), 0.4));
  actor.freeze();

  constexpr std::size_t count = 10'000;
  const std::vector features{0.2F, 0.7F, 0.1F, 9.0F};
  const std::vector allowed{1.0F, 0.0F, 1.0F, 1.0F, 1.0F};
  const std::vector<float> all_features(std::from_range, std::views::repeat(features, count) | std::views::join);
  const std::vector<std::uint8_t> masks(std::from_range, std::views::repeat(allowed, count) | std::views::join);
  const std::vector<std::uint64_t> keys(std::from_range, std::views::iota(0UZ, count));
  std::vector<float> memory(count * actor.memory_width());
  std::vector<std::int32_t> actions(count);
  const Sequence played{2, 3, 2, 0};
  const Tensor hidden = networks.generator.forward(std::vector(1, played)).hidden;
  for (std::size_t turn = 0; turn < played.size(); ++turn) {
    const std::vector previous(count, turn == 0 ? DG_NONE : played[turn - 1]);
    actor.act({count, true, Rows<const float>(all_features.data(), count, 4),
               Rows<const std::uint8_t>(masks.data(), count, 5), previous, keys,
               Rows<float>(memory.data(), count, actor.memory_width()), actions});
    std::vector<float> frequencies(5);
    for (const std::int32_t action : actions) frequencies.at(static_cast<std::size_t>(action)) += 1.0F / count;
    const std::vector summary{0.1F, 0.7F, 0.2F, 0.0F, std::asinh(9.0F), static_cast<float>(turn) / 6};
    const Tensor expected = actor.compute_log_probabilities(networks.backend.wrap_floats(summary, {1, 6}),
                                                            hidden.narrow(0, static_cast<std::int64_t>(turn), 1),
                                                            networks.backend.wrap_floats(allowed, {1, 5}));
    EXPECT_THAT(frequencies, Pointwise(FloatNear(0.015F), to_vector(expected.exp())));
    EXPECT_EQ(frequencies[1], 0);
  }
}

}  // namespace
}  // namespace dialgym::cas_gan
