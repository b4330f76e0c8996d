// A discriminator that learns to distinguish a corpus from the generator's sequences, and rewards the generator's
// tokens.
#pragma once

#include <optional>

#include "discriminator.hpp"
#include "nn/libtorch/adam.hpp"

namespace dialgym::cas_gan {

class Adversary {
 public:
  // All sequences here are complete, with their end tokens. `backend` must outlive the adversary.
  Adversary(const AdversaryConfig& config, std::vector<Sequence> corpus, Token boundary, Backend& backend);

  // One gradient step on `generated` and as many sequences of the corpus. Returns the loss.
  double train(std::span<const Sequence> generated, Random& random);
  // See estimate_prefix_values and compute_window_values.
  std::vector<std::vector<float>> estimate_values(const nn::LanguageModel& model, std::span<const Sequence> sequences,
                                                  std::uint64_t seed) const;
  // The AUC of the discriminator's scores of `real` against those of `generated`. Neither may be empty.
  double measure_auc(std::span<const Sequence> real, std::span<const Sequence> generated) const;

  const AdversaryConfig& config() const { return config_; }

  void save(Writer& writer) const;
  static Adversary load(Reader& reader, const AdversaryConfig& config, const nn::SequenceShape& shape,
                        Backend& backend);

 private:
  AdversaryConfig config_;
  std::vector<Sequence> corpus_;
  std::optional<Bleu> bleu_;
  Discriminator discriminator_;
  nn::TorchAdam optimiser_;
};

}  // namespace dialgym::cas_gan
