// A recurrent denoising belief tracker, which trains beside the policy on the clean targets of its dialogues.
#pragma once

#include <cstdint>
#include <span>

#include <dialgym/encoder.hpp>

#include "belief_writer.hpp"
#include "label_table.hpp"
#include "labels.hpp"
#include "network.hpp"
#include "nn/averaged_weights.hpp"

namespace dialgym::neural_tracker {

class NeuralTracker final : public TrainableEncoder {
 public:
  static About about();
  explicit NeuralTracker(const Setup& setup);
  NeuralTracker(const NeuralTracker&) = delete;
  NeuralTracker& operator=(const NeuralTracker&) = delete;

  Layout features() const override;
  std::size_t memory_width() const override;
  void track(const EncoderBatch& batch, Rows<float> beliefs) const;
  void encode(const EncoderBatch& batch) const override;

  std::size_t turns_until_update() const override { return config_.interval; }
  void train(const TrainingTurns& turns, Metrics metrics) override;
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

 private:
  struct Config {
    explicit Config(const Settings& settings);

    std::size_t interval, batch;
    double samples, learning_rate, weight_decay, augmentation;
    bool assume_dontcare, count_values;
  };
  // The parts of a dialogue's memory.
  struct Memory {
    std::span<float> history, state, estimates;
    std::span<float> hidden;  // The GRU state of each cell, and then of the dialogue.

    std::span<SlotEstimate> get_estimates() const;
    std::span<float> get_hidden(std::size_t cell) const {
      return hidden.subspan(cell * nn::block_size, nn::block_size);
    }
    std::span<float> get_dialogue_hidden() const { return hidden.last(nn::block_size); }
  };

  std::array<std::size_t, 4> get_memory_widths() const;
  Memory split_memory(std::span<float> floats) const;
  void add_counts(std::span<const DialogueLabels> dialogues, int increment);
  // Returns the mean loss of a turn of the new dialogues, which are then counted.
  double add_new_dialogues(const TrainingTurns& turns, std::size_t first_dialogue);
  // Returns the mean loss of a turn.
  double run_gradient_steps(const TrainingTurns& turns, std::size_t new_dialogue_count);

  Config config_;
  std::uint64_t seed_;
  TaskSchema schema_;
  std::size_t history_width_;  // Of the features.
  Network network_;
  Network::Blocks parameters_;  // An aligned copy of the averaged weights.

  nn::AveragedWeights weights_;
  LabelTable table_;
  std::uint64_t dialogue_count_ = 0;
};

}  // namespace dialgym::neural_tracker
