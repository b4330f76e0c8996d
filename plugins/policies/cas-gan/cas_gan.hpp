// Nabeel, Riaz and Wang 2019, "Cas-GANs: an approach of dialogue policy learning based on GAN and RL techniques".
#pragma once

#include <memory>

#include <dialgym/abi/generation.h>
#include <dialgym/policy.hpp>
#include <dialgym/sequence.hpp>

#include "config.hpp"

namespace dialgym::cas_gan {

class CasGan final : public PretrainingPolicy {
 public:
  explicit CasGan(const Setup& setup);
  ~CasGan() override;

  std::size_t memory_width() const override;
  void act(const PolicyBatch& batch) const override;

  void pretrain(const dg_corpus& corpus, Metrics metrics) override;
  std::size_t dialogues_per_update() const override { return config_.policy_gradient.update_every; }
  void observe(const Dialogues& dialogues) override;
  void update(Metrics metrics) override;
  void forget() override;
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

  const dg_generator& generator() const;
  std::vector<Sequence> sample(std::size_t stage, std::uint64_t seed, std::size_t count) const;
  std::vector<dg_likelihood> score(std::size_t stage, std::span<const Sequence> sequences) const;
  std::vector<Sequence> sample_at_temperature(double temperature, std::uint64_t seed, std::size_t count) const;
  std::vector<dg_likelihood> score_at_temperature(double temperature, std::span<const Sequence> sequences) const;

 private:
  // Everything whose size depends on the vocabulary, which a corpus may change.
  struct Components;

  Config config_;
  TaskSpec task_;
  Layout features_;
  std::uint64_t seed_;
  std::unique_ptr<Components> components_;
};

}  // namespace dialgym::cas_gan
