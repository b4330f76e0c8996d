#include "rollouts.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace dialgym::cas_gan {

using nn::LanguageModel;
using nn::Prefix;

void FrozenDiscriminator::apply_filters(std::span<const Token> tokens, std::size_t end, std::span<float> sums) const {
  const std::size_t row_size = filters * widths * (widths + 1) / 2;
  std::size_t offset = 0;
  for (std::size_t distance = 0; distance < widths; ++distance) {
    const auto token = static_cast<std::size_t>(distance <= end ? tokens[end - distance] : boundary);
    const float* const terms = &table[(token * row_size) + offset];
    const std::span filter_sums = sums.subspan(distance * filters);
    if (distance == 0) {
      std::copy_n(terms, filter_sums.size(), filter_sums.begin());
    } else {
      for (std::size_t index = 0; index < filter_sums.size(); ++index) filter_sums[index] += terms[index];
    }
    offset += filter_sums.size();
  }
}

void FrozenDiscriminator::update_maxima(std::span<const Token> tokens, std::size_t first,
                                        std::span<float> maxima) const {
  std::vector<float> sums(maxima.size());
  for (std::size_t end = first; end < tokens.size(); ++end) {
    apply_filters(tokens, end, sums);
    for (std::size_t index = 0; index < sums.size(); ++index)
      maxima[index] = maxima[index] > sums[index] ? maxima[index] : sums[index];
  }
}

float FrozenDiscriminator::compute_probability(std::span<const float> maxima) const {
  return 1 / (1 + std::exp(-std::transform_reduce(maxima.begin(), maxima.end(), output_weights.begin(), output_bias)));
}

std::vector<float> FrozenDiscriminator::score_windows(std::span<const Token> tokens) const {
  std::vector<float> features(output_weights.size());
  std::vector<float> scores;
  for (std::size_t end = 0; end < tokens.size(); ++end) {
    apply_filters(tokens, end, features);
    for (float& feature : features) feature = feature > 0 ? feature : 0;
    scores.push_back(compute_probability(features));
  }
  return scores;
}

float FrozenDiscriminator::score_sequence(std::span<const Token> tokens) const {
  if (scores_windows) {
    return std::ranges::fold_left(score_windows(tokens), 0.0F, std::plus()) / static_cast<float>(tokens.size());
  }
  std::vector<float> maxima(output_weights.size());
  update_maxima(tokens, 0, maxima);
  return compute_probability(maxima);
}

std::vector<std::vector<float>> estimate_prefix_values(const LanguageModel& model,
                                                       const FrozenDiscriminator& discriminator,
                                                       const RolloutOptions& options,
                                                       std::span<const Sequence> sequences, std::uint64_t seed) {
  // The generator reads each prefix once, and all completions continue from its state in one batch.
  std::vector<Prefix> completions;
  std::vector<std::vector<std::size_t>> completion_offsets(sequences.size());
  model.for_each_position(sequences, [&](LanguageModel::Prefixes prefixes, std::span<const std::size_t> indices) {
    for (const auto [prefix, index] : std::views::zip(prefixes, indices)) {
      if (prefix->tokens.empty()) continue;
      completion_offsets[index].push_back(completions.size());
      const std::uint64_t prefix_seed = derive_seed(derive_seed(seed, index), prefix->tokens.size() - 1);
      for (std::size_t rollout = 0; rollout < options.rollouts; ++rollout) {
        completions.emplace_back(prefix->tokens, prefix->state, Random(derive_seed(prefix_seed, rollout)));
      }
    }
  });
  model.complete(completions);

  std::vector<float> prefix_maxima(discriminator.output_weights.size());
  std::vector<float> maxima;
  const auto score = [&](std::span<const Token> tokens, std::size_t prefix_length) {
    maxima = prefix_maxima;
    discriminator.update_maxima(tokens, prefix_length, maxima);
    const double bleu = options.bleu_weight > 0 ? options.bleu->of(tokens).back() : 0;
    return std::lerp(double{discriminator.compute_probability(maxima)}, bleu, options.bleu_weight);
  };
  std::vector<std::vector<float>> values(sequences.size());
  for (const auto [sequence, offsets, sequence_values] : std::views::zip(sequences, completion_offsets, values)) {
    std::ranges::fill(prefix_maxima, 0.0F);
    std::size_t length = 0;
    for (const std::size_t first : offsets) {
      discriminator.update_maxima(std::span(sequence).first(length + 1), length, prefix_maxima);
      ++length;
      double sum = 0;
      for (const Prefix& completion : std::span(completions).subspan(first, options.rollouts)) {
        sum += score(completion.tokens, length);
      }
      sequence_values.push_back(static_cast<float>(sum / static_cast<double>(options.rollouts)));
    }
    sequence_values.push_back(static_cast<float>(score(sequence, length)));
  }
  return values;
}

std::vector<std::vector<float>> compute_window_values(const FrozenDiscriminator& discriminator,
                                                      std::span<const Sequence> sequences) {
  constexpr float chance_score = 0.5F;
  std::vector<std::vector<float>> values;
  for (const Sequence& sequence : sequences) {
    float value = chance_score;
    for (float& score : values.emplace_back(discriminator.score_windows(sequence))) {
      value += (score - chance_score) / static_cast<float>(sequence.size());
      score = value;
    }
  }
  return values;
}

double compute_auc(std::span<const float> positive_scores, std::vector<float> negative_scores) {
  std::ranges::sort(negative_scores);
  double rank_sum = 0;
  for (const float score : positive_scores) {
    const auto ties = std::ranges::equal_range(negative_scores, score);
    rank_sum += static_cast<double>(ties.begin() - negative_scores.begin()) + (static_cast<double>(ties.size()) / 2);
  }
  return rank_sum / static_cast<double>(positive_scores.size() * negative_scores.size());
}

void subtract_baselines(std::span<std::vector<float>> values) {
  float mean_first = 0;
  for (const std::vector<float>& sequence_values : values)
    mean_first += sequence_values.front() / static_cast<float>(values.size());
  for (std::vector<float>& sequence_values : values) {
    std::adjacent_difference(sequence_values.begin(), sequence_values.end(), sequence_values.begin());
    sequence_values.front() -= mean_first;
  }
}

}  // namespace dialgym::cas_gan
