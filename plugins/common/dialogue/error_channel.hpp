// The semantic error channel: turns a user's act into a scored n-best list.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <dialgym/random.hpp>

#include "dialogue/confusion_model.hpp"
#include "dialogue/vocabulary.hpp"

namespace dialgym::dialogue {

inline constexpr std::size_t max_list_length = 5;

// Not sorted by score. The scores sum to 1.
struct NBest {
  std::array<Hypothesis, max_list_length + 1> entries;  // The extra entry is for null().
  std::size_t count = 0;

  std::span<const Hypothesis> view() const { return {entries.data(), count}; }
};

// The statistics of a recogniser's lists. `correct` is for lists that start with the true act.
struct NBestModel {
  using Weights = std::array<double, max_list_length>;
  using Moments = std::array<double, max_list_length + 1>;

  Weights correct_length, incorrect_length, incorrect_position;
  Moments correct_mean, correct_variance, incorrect_mean, incorrect_variance;
};

// The two models that PyDial's benchmark takes from DSTC2.
extern const NBestModel dstc2_set1;
extern const NBestModel dstc2_set3;

class ErrorChannel {
 public:
  // Without a `model`, the output is one hypothesis with score 1. Keeps a reference to `vocabulary`.
  ErrorChannel(const Vocabulary& vocabulary, double error_rate, const NBestModel* model);

  void transmit(const Act& true_act, NBest& nbest, Random& random) const;

 private:
  struct ScoreDistribution {
    NBestModel::Moments mean;
    std::array<NBestModel::Moments, max_list_length + 1> deviations;  // By the list's length.
  };
  using Scores = NBestModel::Moments;

  void transmit_one(const Act& true_act, NBest& nbest, Random& random) const;
  void transmit_list(const Act& true_act, NBest& nbest, Random& random) const;
  // For every position, in multiples of 0.0001.
  static Scores sample_scores(const ScoreDistribution& distribution, std::size_t length, Random& random);

  ConfusionModel confusions_;
  double error_rate_;
  bool emits_nbest_;
  NBestModel::Weights correct_length_{}, incorrect_length_{}, incorrect_position_{};  // Cumulative.
  ScoreDistribution correct_{}, incorrect_{};
};

}  // namespace dialgym::dialogue
