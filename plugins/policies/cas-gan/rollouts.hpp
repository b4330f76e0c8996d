// The values of prefixes, by Monte-Carlo roll-outs that a discriminator scores (equations 3 to 5).
#pragma once

#include <span>
#include <vector>

#include <dialgym/bleu.hpp>

#include "nn/language_model.hpp"

namespace dialgym::cas_gan {

// A discriminator with fixed weights. Its convolutions are sums from a table, and max pooling resumes from a prefix's
// maxima.
struct FrozenDiscriminator {
  std::size_t widths, filters;
  Token boundary;
  // For each token, and each distance back from a window's end: what it adds to the filters that reach that far.
  // Filters are in order of width, and the biases are part of distance 0.
  std::vector<float> table;
  std::vector<float> output_weights;
  float output_bias;
  bool scores_windows;  // It has no pooling.

  // Max-pools the filters of the windows that end at `first` or later into `maxima`, which start as zeros.
  void update_maxima(std::span<const Token> tokens, std::size_t first, std::span<float> maxima) const;
  float compute_probability(std::span<const float> maxima) const;
  // Without pooling: the probability that the window which ends at each token is real.
  std::vector<float> score_windows(std::span<const Token> tokens) const;
  // The probability that the sequence is real; without pooling, the mean over its windows.
  float score_sequence(std::span<const Token> tokens) const;

 private:
  // Writes the filters' pre-activations for the window that ends at index `end` to `sums`.
  void apply_filters(std::span<const Token> tokens, std::size_t end, std::span<float> sums) const;
};

struct RolloutOptions {
  std::size_t rollouts;
  const Bleu* bleu = nullptr;
  double bleu_weight = 0;
};

// For each token of each complete sequence, the mean score of completions of the prefix that ends with it.
// Completion m of prefix t of sequence i draws from derive_seed(derive_seed(derive_seed(seed, i), t), m).
std::vector<std::vector<float>> estimate_prefix_values(const nn::LanguageModel& model,
                                                       const FrozenDiscriminator& discriminator,
                                                       const RolloutOptions& options,
                                                       std::span<const Sequence> sequences, std::uint64_t seed);

// The same for a discriminator without pooling, with no roll-outs: a prefix's value is the sequence's score if every
// later window scores 0.5, as it does once the generator matches the corpus.
std::vector<std::vector<float>> compute_window_values(const FrozenDiscriminator& discriminator,
                                                      std::span<const Sequence> sequences);

// The area under the ROC curve: the probability that a positive scores above a negative, with ties as half.
double compute_auc(std::span<const float> positive_scores, std::vector<float> negative_scores);

// Subtracts from each value the previous one, which does not depend on its token; from the first values, their mean.
void subtract_baselines(std::span<std::vector<float>> values);

}  // namespace dialgym::cas_gan
