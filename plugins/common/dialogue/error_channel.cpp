#include "dialogue/error_channel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/random/normal_distribution.hpp>

namespace dialgym::dialogue {

const NBestModel dstc2_set1{
    .correct_length = {.264, .215, .138, .099, .08},
    .incorrect_length = {.3, .068, .085, .072, .079},
    .incorrect_position = {0, .179, .063, .027, .017},
    .correct_mean = {.871, .103, .045, .032, .027, .049},
    .correct_variance = {.029, .01, .002, .001, 0, .001},
    .incorrect_mean = {.757, .179, .077, .048, .037, .065},
    .incorrect_variance = {.052, .014, .003, .001, 0, .002},
};

const NBestModel dstc2_set3{
    .correct_length = {.147, .43, .212, .147, .048},
    .incorrect_length = {.351, .388, .158, .071, .02},
    .incorrect_position = {0, .116, .027, .007, .002},
    .correct_mean = {.905, .101, .017, .008, .005, .01},
    .correct_variance = {.016, .013, .002, .001, 0, .001},
    .incorrect_mean = {.871, .164, .065, .043, .03, .054},
    .incorrect_variance = {.029, .02, .005, .002, .001, .003},
};

namespace {

constexpr double score_unit = 1e-4;  // Scores are rounded to this.
// Indexed by max_list_length - length + position.
constexpr std::array<double, 2 * max_list_length> is_unlisted{0, 0, 0, 0, 0, 1, 1, 1, 1, 1};

NBestModel::Weights make_cumulative(NBestModel::Weights weights) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  const double total = weights.back();
  for (double& weight : weights) weight /= total;
  return weights;
}

// By the list's length. A deviation has a minimum, which is lower beyond the list.
auto make_deviations(const NBestModel::Moments& variances) {
  std::array<NBestModel::Moments, max_list_length + 1> deviations{};
  for (std::size_t length = 0; length < deviations.size(); ++length) {
    for (std::size_t position = 0; position < variances.size(); ++position) {
      deviations[length][position] =
          std::max(std::sqrt(variances[position]), position < length ? score_unit : score_unit / 10);
    }
  }
  return deviations;
}

std::size_t sample_index(const NBestModel::Weights& bounds, Random& random) {
  const double point = random.uniform();
  std::size_t index = 0;
  for (const double bound : bounds) index += point >= bound ? 1 : 0;
  return index;
}

}  // namespace

ErrorChannel::ErrorChannel(const Vocabulary& vocabulary, double error_rate, const NBestModel* model)
    : confusions_(vocabulary, model != nullptr), error_rate_(error_rate), emits_nbest_(model != nullptr) {
  if (model == nullptr) return;
  correct_length_ = make_cumulative(model->correct_length);
  incorrect_length_ = make_cumulative(model->incorrect_length);
  incorrect_position_ = make_cumulative(model->incorrect_position);
  correct_ = {model->correct_mean, make_deviations(model->correct_variance)};
  incorrect_ = {model->incorrect_mean, make_deviations(model->incorrect_variance)};
}

// One function with a local generator, whose state then stays in a register.
[[gnu::flatten]] void ErrorChannel::transmit(const Act& true_act, NBest& nbest, Random& random) const {
  Random local_random = random;
  emits_nbest_ ? transmit_list(true_act, nbest, local_random) : transmit_one(true_act, nbest, local_random);
  random = local_random;
}

void ErrorChannel::transmit_one(const Act& true_act, NBest& nbest, Random& random) const {
  constexpr int max_attempts = 24;
  nbest.count = 1;
  nbest.entries[0].score = 1;
  if (random.chance(error_rate_)) {
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
      if (confusions_.sample(true_act, nbest.entries[0].act, random)) return;
    }
  }
  nbest.entries[0].act = true_act;
}

void ErrorChannel::transmit_list(const Act& true_act, NBest& nbest, Random& random) const {
  const bool is_error = random.chance(error_rate_);
  const std::size_t length = 1 + sample_index(is_error ? incorrect_length_ : correct_length_, random);
  const std::size_t true_position = is_error ? sample_index(incorrect_position_, random) : 0;
  // Written first, so that the loop has no branch for it. Beyond the list, it is overwritten or ignored.
  nbest.entries[true_position].act = true_act;
  std::size_t null_position = true_act.type == ActType::null ? std::min(true_position, length) : length;
  std::array<std::uint64_t, max_list_length> keys;  // Of the confusions so far.
  keys.fill(UINT64_MAX);
  for (std::size_t position = true_position == 0 ? 1 : 0; position < length;) {
    Act& act = nbest.entries[position].act;
    const auto is_repeated = [&] {
      const std::uint64_t key = act.get_key();
      int match_count = 0;
      for (const std::uint64_t earlier_key : std::span(keys).first<max_list_length - 1>()) {
        match_count += earlier_key == key ? 1 : 0;
      }
      return match_count > 0 && std::ranges::contains(std::span(nbest.entries).first(position), act, &Hypothesis::act);
    };
    // The loop terminates: an act type has at least five neighbours besides bye.
    while (!confusions_.sample(true_act, act, random) || is_repeated()) {
    }
    keys[position] = act.get_key();
    null_position = std::min(null_position, act.type == ActType::null ? position : length);
    position += position + 1 == true_position ? 2 : 1;
  }
  nbest.entries[length].act.set(ActType::null);
  nbest.count = length + (null_position == length ? 1 : 0);

  // As in PyDial, a list that lacks the true act is scored as a correct one.
  const ScoreDistribution& distribution = is_error && true_position < length ? incorrect_ : correct_;
  const Scores scores = sample_scores(distribution, length, random);
  double total = 0;
  double unlisted_score = 0;
  for (std::size_t position = 0; position < nbest.entries.size(); ++position) {
    total += scores[position];
    unlisted_score += scores[position] * is_unlisted[max_list_length - length + position];
  }
  for (std::size_t position = 0; position < nbest.entries.size(); ++position) {
    nbest.entries[position].score = scores[position] / total;
  }
  const double listed_score = scores[null_position] * (1 - is_unlisted[max_list_length - length + null_position]);
  nbest.entries[null_position].score = (listed_score + unlisted_score) / total;
}

ErrorChannel::Scores ErrorChannel::sample_scores(const ScoreDistribution& distribution, std::size_t length,
                                                 Random& random) {
  boost::random::normal_distribution<double> normal;
  Scores scores;
  for (double& score : scores) score = normal(random);
  for (std::size_t position = 0; position < scores.size(); ++position) {
    const double sampled = distribution.mean[position] + (distribution.deviations[length][position] * scores[position]);
    scores[position] = std::nearbyint(std::min(std::max(sampled, 0.01), 0.99) * (1 / score_unit));
  }
  return scores;
}

}  // namespace dialgym::dialogue
