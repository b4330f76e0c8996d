#include "corpus_training.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace dialgym::cas_gan {
namespace {

double compute_mean_score(std::span<const std::vector<float>> values) {
  double mean_score = 0;
  for (const std::vector<float>& sequence_values : values)
    mean_score += sequence_values.back() / static_cast<double>(values.size());
  return mean_score;
}

// Dividing by the root mean square keeps the step size independent of the scores' scale.
std::vector<float> normalise_advantages(std::span<const std::vector<float>> values) {
  std::vector<float> advantages(std::from_range, values | std::views::join);
  const float sum_of_squares = std::inner_product(advantages.begin(), advantages.end(), advantages.begin(), 1e-12F);
  for (float& advantage : advantages) advantage /= std::sqrt(sum_of_squares / static_cast<float>(advantages.size()));
  return advantages;
}

}  // namespace

std::vector<Sequence> apply_scheduled_sampling(const LanguageModel& model, std::vector<Sequence> sequences,
                                               double probability, Random& random) {
  if (probability <= 0) return sequences;
  std::vector<nn::Prefix*> replaced;
  std::vector<Token*> inputs;
  model.for_each_position(sequences, [&](LanguageModel::Prefixes prefixes, std::span<const std::size_t> indices) {
    replaced.clear();
    inputs.clear();
    for (const auto [prefix, index] : std::views::zip(prefixes, indices)) {
      const std::size_t position = prefix->tokens.size();
      // The last token is not an input.
      if (position + 1 == sequences[index].size() || !random.chance(probability)) continue;
      prefix->random = Random(random());
      replaced.push_back(prefix);
      inputs.push_back(&sequences[index][position]);
    }
    model.sample_next_tokens(replaced);
    for (const auto [prefix, input] : std::views::zip(replaced, inputs)) {
      Token& sampled = prefix->tokens.back();
      if (sampled == model.shape().boundary()) sampled = *input;  // An end token cannot be an input.
      *input = sampled;
    }
  });
  return sequences;
}

Tensor compute_token_loss(const Generator& generator, const Tensor& hidden, std::span<const Token> targets,
                          std::vector<float> advantages) {
  for (float& advantage : advantages) advantage /= static_cast<float>(targets.size());
  return generator.compute_loss(hidden, targets, advantages);
}

CorpusSplit split_corpus(std::vector<Sequence> sequences, double validation_fraction, std::uint64_t seed) {
  const auto validation_count =
      static_cast<std::size_t>(std::ceil(validation_fraction * static_cast<double>(sequences.size())));
  if (validation_count == 0) return {std::move(sequences), {}};
  if (validation_count >= sequences.size()) {
    throw BadInput(
        "policy.validation_fraction={} leaves none of the corpus's {} sequences to train on; expected 0, or a larger "
        "corpus",
        validation_fraction, sequences.size());
  }
  Random(seed).shuffle(sequences);
  std::vector<Sequence> validation(std::from_range, std::span(sequences).last(validation_count));
  sequences.resize(sequences.size() - validation_count);
  return {std::move(sequences), std::move(validation)};
}

CorpusTraining::CorpusTraining(const CorpusConfig& config, Generator& generator, const CorpusSplit& corpus,
                               std::uint64_t seed)
    : config_(config),
      generator_(&generator),
      corpus_(corpus.training),
      validation_(corpus.validation),
      random_(seed),
      likelihood_optimiser_(generator.parameters()),
      adversarial_optimiser_(generator.parameters()) {}

// Length bucketing: a batch is padded to its longest sequence, so each pool of four batches is sorted by length.
std::vector<std::vector<std::size_t>> CorpusTraining::create_batches() {
  std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, corpus_.size()));
  random_.shuffle(order);
  for (const auto pool : order | std::views::chunk(4 * config_.batch)) {
    std::ranges::stable_sort(pool, {}, [&](std::size_t index) { return corpus_[index].size(); });
  }
  auto batches = order | std::views::chunk(config_.batch) | std::ranges::to<std::vector<std::vector<std::size_t>>>();
  random_.shuffle(batches);
  return batches;
}

void CorpusTraining::train_epoch(std::size_t number, Metrics metrics) {
  const std::vector<Sequence> scheduled = apply_scheduled_sampling(
      generator_->freeze(), {std::from_range, corpus_}, config_.curriculum * static_cast<double>(number - 1), random_);
  std::size_t token_count = 0;
  for (const Sequence& sequence : corpus_) token_count += sequence.size();
  const std::vector<std::vector<std::size_t>> batches = create_batches();
  double mean_loss = 0;
  for (const std::vector<std::size_t>& batch : batches) {
    std::vector<Sequence> inputs;
    Sequence targets;
    for (const std::size_t index : batch) {
      inputs.push_back(scheduled[index]);
      targets.append_range(corpus_[index]);
    }
    // Each token has the same weight, whether its batch is of short or of long sequences.
    const double token_fraction = static_cast<double>(targets.size()) / static_cast<double>(token_count);
    const auto [hidden, penalty] = generator_->forward(inputs);
    const Tensor loss =
        compute_token_loss(*generator_, hidden, targets, std::vector(targets.size(), 1.0F)).add(penalty);
    likelihood_optimiser_.minimise(loss.mul(token_fraction * static_cast<double>(batches.size())), config_.rate);
    mean_loss += token_fraction * loss.item<double>();
  }
  metrics.record("epoch", static_cast<double>(number));
  metrics.record("loss", mean_loss);
}

double CorpusTraining::compute_validation_nll() const {
  double loss = 0;
  std::size_t token_count = 0;
  for (const auto [log_probability, predictions] : generator_->freeze().score(validation_)) {
    loss -= log_probability;
    token_count += predictions;
  }
  return loss / static_cast<double>(token_count);
}

std::size_t CorpusTraining::train_epochs(Metrics metrics, const std::function<void(std::size_t)>& on_epoch) {
  double lowest_nll = std::numeric_limits<double>::infinity();
  Generator::Snapshot selected_weights;
  for (std::size_t epoch = 1; epoch <= std::min(config_.epochs, selected_epoch_ + config_.early_stopping); ++epoch) {
    train_epoch(epoch, metrics);
    on_epoch(epoch);
    if (validation_.empty()) {
      selected_epoch_ = epoch;
      continue;
    }
    const double nll = compute_validation_nll();
    metrics.record("validation_nll", nll);
    if (nll < lowest_nll) {
      lowest_nll = nll;
      selected_epoch_ = epoch;
      selected_weights = generator_->create_snapshot();
    }
  }
  if (!selected_weights.empty()) generator_->restore_snapshot(selected_weights);
  return selected_epoch_;
}

double CorpusTraining::train_adversary(Adversary& adversary, std::size_t steps) {
  const LanguageModel model = generator_->freeze();
  const auto draw_batch = [&] {
    if (sample_buffer_.empty()) return model.sample(random_(), config_.batch);
    std::vector<Sequence> batch(config_.batch);
    for (Sequence& sequence : batch) sequence = sample_buffer_[random_.below(sample_buffer_.size())];
    return batch;
  };
  double mean_loss = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    mean_loss += adversary.train(draw_batch(), random_) / static_cast<double>(steps);
  }
  return mean_loss;
}

void CorpusTraining::pretrain_adversary(Adversary& adversary) {
  if (config_.sample_buffer > 0) {
    sample_buffer_.assign_range(generator_->freeze().sample(random_(), config_.sample_buffer) | std::views::as_rvalue);
  }
  train_adversary(adversary, adversary.config().initial_steps);
}

void CorpusTraining::train_round(std::size_t number, Adversary* adversary, Metrics metrics) {
  // The host starts a new curve point when a metric name repeats, so "epoch", which epochs record too, goes first.
  metrics.record("epoch", static_cast<double>(selected_epoch_));
  metrics.record("round", static_cast<double>(number));

  const LanguageModel model = generator_->freeze();
  const std::vector<Sequence> samples = model.sample(random_(), config_.round_batch);
  const Sequence targets(std::from_range, samples | std::views::join);
  std::vector<float> advantages(targets.size(), 1.0F);
  if (adversary != nullptr) {
    std::vector<std::vector<float>> values = adversary->estimate_values(model, samples, random_());
    metrics.record("score", compute_mean_score(values));
    if (config_.round_baseline) subtract_baselines(values);
    advantages = normalise_advantages(values);
  }
  adversarial_optimiser_.minimise(
      compute_token_loss(*generator_, generator_->forward(samples).hidden, targets, advantages), config_.round_rate);
  if (adversary == nullptr) return;

  if (!validation_.empty()) {
    // The discriminator has not trained on `samples` yet.
    metrics.record("held_out_auc", adversary->measure_auc(validation_, samples));
    metrics.record("training_auc",
                   adversary->measure_auc(corpus_.first(std::min(corpus_.size(), validation_.size())), samples));
  }
  sample_buffer_.append_range(samples);
  while (sample_buffer_.size() > config_.sample_buffer) sample_buffer_.pop_front();
  metrics.record("discriminator_loss", train_adversary(*adversary, adversary->config().steps));
}

}  // namespace dialgym::cas_gan
