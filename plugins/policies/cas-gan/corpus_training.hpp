// Training on a corpus alone: maximum likelihood, then adversarial rounds.
#pragma once

#include <deque>
#include <functional>

#include "adversary.hpp"
#include "generator.hpp"

namespace dialgym::cas_gan {

// Scheduled sampling (Bengio et al. 2015): with this probability, each input token is replaced by one that the model
// samples, given the inputs so far.
std::vector<Sequence> apply_scheduled_sampling(const LanguageModel& model, std::vector<Sequence> sequences,
                                               double probability, Random& random);

// Equation 9 as a loss for each token. With every advantage 1, it is the negative log-likelihood.
Tensor compute_token_loss(const Generator& generator, const Tensor& hidden, std::span<const Token> targets,
                          std::vector<float> advantages);

struct CorpusSplit {
  std::vector<Sequence> training, validation;
};

// Moves a random `validation_fraction` of the sequences, rounded up, to the validation part. Throws BadInput if none is
// left to train on.
CorpusSplit split_corpus(std::vector<Sequence> sequences, double validation_fraction, std::uint64_t seed);

class CorpusTraining {
 public:
  // The generator and the corpus must outlive it.
  CorpusTraining(const CorpusConfig& config, Generator& generator, const CorpusSplit& corpus, std::uint64_t seed);

  // Maximum likelihood. With validation sequences it stops early, and restores the epoch with their lowest NLL.
  // Calls `on_epoch` after each epoch, counting from 1, and returns the epoch that the generator is left at.
  std::size_t train_epochs(Metrics metrics, const std::function<void(std::size_t epoch)>& on_epoch);
  // The discriminator's steps against the pre-trained generator.
  void pretrain_adversary(Adversary& adversary);
  // `number` counts from 1. With a null `adversary`, every token has a reward of 1.
  void train_round(std::size_t number, Adversary* adversary, Metrics metrics);

 private:
  std::vector<std::vector<std::size_t>> create_batches();
  void train_epoch(std::size_t number, Metrics metrics);
  double compute_validation_nll() const;
  // On the sample buffer, or on fresh samples if there is none. Returns the mean loss.
  double train_adversary(Adversary& adversary, std::size_t steps);

  CorpusConfig config_;
  Generator* generator_;
  std::span<const Sequence> corpus_, validation_;
  Random random_;
  nn::TorchAdam likelihood_optimiser_, adversarial_optimiser_;
  std::size_t selected_epoch_ = 0;
  std::deque<Sequence> sample_buffer_;  // The oldest is first.
};

}  // namespace dialgym::cas_gan
