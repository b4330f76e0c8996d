// Building the network's batches from whole training dialogues.
#pragma once

#include <span>
#include <vector>

#include "labels.hpp"
#include "turn_reader.hpp"

namespace dialgym::neural_tracker {

class BatchBuilder {
 public:
  // The arguments must outlive it.
  BatchBuilder(const TaskSchema& schema, const LabelTable& table, const TrainingTurns& turns);

  // Returns the dialogues' turns with their targets; valid until the next call. With probability `augmentation`, a
  // dialogue's n-best lists are distorted. With the same probability, its values are treated as unseen.
  TurnBatch& build_batch(std::span<const DialogueLabels> dialogues, double augmentation, Random& random);

 private:
  // `last_rows` has the latest node of each cell, and then the latest turn.
  void link_rows(std::span<std::int32_t> last_rows);

  const TaskSchema* schema_;
  const LabelTable* table_;
  const TrainingTurns* turns_;
  TurnReader reader_;
  TurnBatch batch_;
  std::vector<float> observation_;
  std::vector<dg_heard_item> distorted_items_;
};

}  // namespace dialgym::neural_tracker
