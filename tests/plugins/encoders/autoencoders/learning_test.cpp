// What training achieves, on turns that it never saw.
#include <cmath>
#include <iostream>

#include <gtest/gtest.h>
#include <boost/random/normal_distribution.hpp>

#include "sample.hpp"

namespace dialgym::autoencoders {
namespace {

class Learning : public testing::Test {
 protected:
  std::unique_ptr<Autoencoder> train_encoder(const std::string& id, const Options& options = {}) {
    auto encoder = training.create(id, options);
    encoder->train(training.turns(), Metrics());
    return encoder;
  }

  std::vector<Row> compute_latents(const std::string& id, const Options& options = {}) {
    const auto encoder = train_encoder(id, options);
    return {std::from_range,
            held_out.observations | std::views::transform([&](const Row& row) { return encode(*encoder, row); })};
  }

  TurnDataset training{"demo/ser30", 15'000, 1};
  TurnDataset held_out{"demo/ser30", 1'000, 2};
};

double compute_mean_distance(const std::vector<Row>& some, const std::vector<Row>& others, double power) {
  double sum = 0;
  for (const auto& [one, other] : std::views::cartesian_product(some, others)) {
    sum += std::pow(compute_squared_distance(one, other), power / 2);
  }
  return sum / static_cast<double>(some.size() * others.size());
}

// The sum over the entries.
double compute_variance(const std::vector<Row>& points) { return compute_mean_distance(points, points, 2) / 2; }

// The energy distance, which is 0 only between equal distributions.
double compute_distance_to_prior(const std::vector<Row>& points) {
  Random random(1);
  std::vector<Row> prior = points;
  for (float& entry : prior | std::views::join) entry = boost::random::normal_distribution<float>()(random);
  return (2 * compute_mean_distance(points, prior, 1)) - compute_mean_distance(points, points, 1) -
         compute_mean_distance(prior, prior, 1);
}

TEST_F(Learning, AdversariesBringTheLatentToThePrior) {
  for (const char* id : {"aae", "waae"}) {
    const std::vector<Row> narrow = compute_latents(id);
    const std::string latent = std::to_string(narrow.front().size());
    const double ae_distance = compute_distance_to_prior(compute_latents("ae", {{"latent", latent}}));
    // Centred like the others, so what they gain on this is the adversary's work.
    const double unregularised_distance =
        compute_distance_to_prior(compute_latents("aae", {{"latent", latent}, {"prior_weight", "0"}}));
    std::cout << format_text("distance at latent={}: ae {:.3f}, aae with prior_weight=0 {:.3f}", latent, ae_distance,
                             unregularised_distance)
              << '\n';
    const double distance = compute_distance_to_prior(narrow);
    const auto width = static_cast<double>(narrow.front().size());
    const double narrow_variance = compute_variance(narrow) / width;
    const double wide_variance = compute_variance(compute_latents(id, {{"prior_variance", "5"}})) / width;
    std::cout << format_text("{}: distance {:.3f}, variance {:.2f}, and with prior_variance=5 {:.2f}", id, distance,
                             narrow_variance, wide_variance)
              << '\n';
    EXPECT_LT(distance, 0.5 * ae_distance) << id;
    EXPECT_LT(distance, 0.8 * unregularised_distance) << id;
    EXPECT_NEAR(narrow_variance, 1, 0.4) << id;
    EXPECT_NEAR(wide_variance, 5, 2) << id;
  }
}

TEST_F(Learning, DenoisingGetsCloserToTheCleanBeliefThanTheInputIs) {
  for (const char* id : {"dae", "vdae", "daae"}) {
    const auto encoder = train_encoder(id);
    double input_error = 0;
    for (const auto& [noisy, clean] : std::views::zip(held_out.observations, held_out.clean_targets)) {
      input_error +=
          compute_squared_distance(compute_view(*encoder, noisy, noisy), compute_view(*encoder, clean, noisy));
    }
    input_error /= static_cast<double>(held_out.observations.size());
    const double error = compute_reconstruction_error(*encoder, held_out.observations, held_out.clean_targets);
    std::cout << format_text("{} {:.3f}, its input {:.3f}", id, error, input_error) << '\n';
    EXPECT_LT(error, 0.9 * input_error) << id;
  }
}

TEST_F(Learning, NoLatentCollapses) {
  for (const char* id : {"ae", "vae", "aae"}) {
    const auto encoder = train_encoder(id);
    std::vector<Row> views = held_out.observations;
    for (Row& row : views) row = compute_view(*encoder, row, row);
    const double constant_error = compute_variance(views);
    const double error = compute_reconstruction_error(*encoder, held_out.observations, held_out.observations);
    std::cout << format_text("{} {:.3f}, a constant {:.3f}", id, error, constant_error) << '\n';
    EXPECT_LT(error, 0.1 * constant_error) << id;
  }
}

TEST_F(Learning, TheThesisPresetTrainsAndHighMomentumDegradesIt) {
  const auto compute_error = [&](Options options) {
    // The preset's batch of 900 rows would take seven times as long.
    options.insert({{"preset", "thesis"}, {"batch", "128"}});
    return compute_reconstruction_error(*train_encoder("aae", options), held_out.observations, held_out.observations);
  };
  const double constant_error = compute_variance(held_out.observations);
  const double error = compute_error({});
  const double high_momentum_error = compute_error({{"momentum", "0.9"}});
  std::cout << format_text("aae {:.3f}, with momentum=0.9 {:.3f}, a constant {:.3f}", error, high_momentum_error,
                           constant_error)
            << '\n';
  EXPECT_LT(error, 0.55 * constant_error);
  EXPECT_LT(error, 0.8 * high_momentum_error);
}

}  // namespace
}  // namespace dialgym::autoencoders
