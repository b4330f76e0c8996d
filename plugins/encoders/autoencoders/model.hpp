// The encoder, decoder and adversary of any variant, and their training step. The interface hides LibTorch.
#pragma once

#include <cstdint>
#include <memory>

#include <dialgym/bytes.hpp>

#include "config.hpp"
#include "nn/mlp.hpp"
#include "training_set.hpp"

namespace dialgym::autoencoders {

// Means over a batch. Those that a variant lacks are 0.
struct Losses {
  double reconstruction = 0;
  double regulariser = 0;
  double adversary = 0;
};

class Model {
 public:
  virtual ~Model() = default;

  virtual void begin_update(std::uint64_t seed) = 0;
  virtual Losses train_step(const Batch& batch, double learning_rate) = 0;
  virtual void end_update(BatchSampler& sampler) = 0;

  // From inputs to latent means, and from latents to reconstructions.
  virtual nn::Mlp freeze_encoder() const = 0;
  virtual nn::Mlp freeze_decoder() const = 0;

  // The weights and the optimisers' state.
  virtual void save(Writer& writer) const = 0;
  virtual void load(Reader& reader) = 0;
};

// Throws BadInput if training would exceed the memory limit.
std::unique_ptr<Model> create_model(const Config& config, std::size_t input_width, std::uint64_t seed);

}  // namespace dialgym::autoencoders
