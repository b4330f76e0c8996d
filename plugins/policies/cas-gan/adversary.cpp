#include "adversary.hpp"

#include "vocabulary.hpp"

namespace dialgym::cas_gan {

Adversary::Adversary(const AdversaryConfig& config, std::vector<Sequence> corpus, Token boundary, Backend& backend)
    : config_(config),
      corpus_(std::move(corpus)),
      discriminator_(config, boundary, backend),
      optimiser_(discriminator_.parameters()) {
  if (config.bleu > 0) bleu_.emplace(corpus_);
}

double Adversary::train(std::span<const Sequence> generated, Random& random) {
  std::vector<Sequence> real;
  while (real.size() < generated.size()) real.push_back(corpus_[random.below(corpus_.size())]);
  const Tensor loss = discriminator_.compute_loss(real, generated);
  optimiser_.minimise(loss, config_.rate);
  return loss.item<double>();
}

std::vector<std::vector<float>> Adversary::estimate_values(const nn::LanguageModel& model,
                                                           std::span<const Sequence> sequences,
                                                           std::uint64_t seed) const {
  if (config_.scores_windows) return compute_window_values(discriminator_.freeze(), sequences);
  return estimate_prefix_values(model, discriminator_.freeze(),
                                {config_.rollouts, bleu_ ? &*bleu_ : nullptr, config_.bleu}, sequences, seed);
}

double Adversary::measure_auc(std::span<const Sequence> real, std::span<const Sequence> generated) const {
  const FrozenDiscriminator discriminator = discriminator_.freeze();
  const auto score_all = [&](std::span<const Sequence> sequences) {
    std::vector<float> scores;
    for (const Sequence& sequence : sequences) scores.push_back(discriminator.score_sequence(sequence));
    return scores;
  };
  return compute_auc(score_all(real), score_all(generated));
}

void Adversary::save(Writer& writer) const {
  writer.value(corpus_.size());
  for (const Sequence& sequence : corpus_) writer.array(sequence);
  nn::save_tensors(writer, discriminator_.parameters());
  nn::save_tensors(writer, optimiser_.get_state());
}

Adversary Adversary::load(Reader& reader, const AdversaryConfig& config, const nn::SequenceShape& shape,
                          Backend& backend) {
  const Token boundary = shape.boundary();
  std::vector<Sequence> corpus;
  for (auto remaining = reader.value<std::size_t>(); remaining > 0; --remaining) {
    validate_tokens(corpus.emplace_back(reader.array<Token>()), static_cast<std::size_t>(boundary) + 1);
    if (corpus.back().size() > shape.max_length) {
      throw BadInput("the saved state is damaged: a corpus sequence has {} tokens; expected at most {}",
                     corpus.back().size(), shape.max_length);
    }
  }
  if (corpus.empty() || std::ranges::any_of(corpus, &Sequence::empty)) {
    throw BadInput("the saved state is damaged: the discriminator's corpus is empty, or has an empty sequence");
  }
  Adversary adversary(config, std::move(corpus), boundary, backend);
  nn::load_tensors(reader, adversary.discriminator_.parameters());
  nn::load_tensors(reader, adversary.optimiser_.get_state());
  return adversary;
}

}  // namespace dialgym::cas_gan
