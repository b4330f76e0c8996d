// Samples one misrecognition of a user's act: of its type, its slots or one value.
#pragma once

#include <vector>

#include <dialgym/random.hpp>

#include "dialogue/neighbour_table.hpp"
#include "dialogue/vocabulary.hpp"

namespace dialgym::dialogue {

class ConfusionModel {
 public:
  // With `by_edit_distance`, a word is confused with its nearest neighbours; otherwise uniformly with any other.
  // Keeps a reference to `vocabulary`.
  ConfusionModel(const Vocabulary& vocabulary, bool by_edit_distance);

  // Returns false if `confused` is a bye or equals `true_act`; the caller then samples again.
  bool sample(const Act& true_act, Act& confused, Random& random) const;

 private:
  void confuse_type(ActType type, Act& confused, Random& random) const;
  void confuse_slots(Act& confused, Random& random) const;
  Value confuse_value(Item item, Random& random) const;
  Value sample_value(SlotId slot, Random& random) const;

  const Vocabulary& vocabulary_;
  bool by_edit_distance_;
  NeighbourTable types_;
  NeighbourTable slots_;
  std::vector<NeighbourTable> values_;
};

}  // namespace dialgym::dialogue
