// The plugin behind all seven ids: the update schedule, the training data, encoding, and the saved state.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <dialgym/encoder.hpp>
#include <dialgym/random.hpp>

#include "config.hpp"
#include "nn/belief_view.hpp"
#include "nn/mlp.hpp"
#include "training_set.hpp"

namespace dialgym::autoencoders {

class Model;

class Autoencoder final : public TrainableEncoder {
 public:
  explicit Autoencoder(const Setup& setup);
  ~Autoencoder() override;

  Layout features() const override { return {.width = config_.latent}; }
  void encode(const EncoderBatch& batch) const override;

  std::size_t turns_until_update() const override;
  void train(const TrainingTurns& turns, Metrics metrics) override;
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

  const nn::BeliefView& view() const { return view_; }
  // From features to the view of a belief.
  nn::Mlp freeze_decoder() const;

 private:
  struct TrainingState {
    Random random;
    std::uint64_t updates = 0;
    std::uint64_t pending_turns = 0;
  };

  // The number of turns between the last update and the next; 0 if there is no next update.
  std::size_t get_interval() const;
  // `clean` is written only for an encoder that denoises.
  void read_turn(const TrainingTurns& turns, std::size_t turn, std::span<float> noisy, std::span<float> clean);
  void estimate_error_rates(const TrainingTurns& turns, std::size_t end);
  TrainingSet build_training_set(const TrainingTurns& turns, std::size_t end);
  void run_update(const TrainingSet& set, Metrics metrics);
  // The options that a saved state must share with this encoder. Saved states hold this exact text.
  std::string describe_architecture() const;

  Config config_;
  Layout input_;
  double error_rate_;
  nn::BeliefView view_;
  TrainingState state_;
  std::unique_ptr<Model> model_;
  nn::Mlp encoder_;
};

}  // namespace dialgym::autoencoders
