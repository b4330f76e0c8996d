// Random changes to a training dialogue's n-best lists, so that the tracker does not depend on one error channel's list
// length or score calibration.
#pragma once

#include <span>
#include <vector>

#include <dialgym/abi/heard.h>
#include <dialgym/random.hpp>

namespace dialgym::neural_tracker {

// The same for all turns of a dialogue.
struct ChannelDistortion {
  static ChannelDistortion sample(Random& random);

  // Returns the items of `heard` with other scores. Hypotheses from `max_length` on are dropped, and those of
  // `distractors`, an unrelated turn, are appended with low scores. The result is stored in `buffer`.
  std::span<const dg_heard_item> apply(std::span<const dg_heard_item> heard, std::span<const dg_heard_item> distractors,
                                       Random& random, std::vector<dg_heard_item>& buffer) const;

  float exponent;  // Of the scores, which are then normalised.
  int max_length;
  float max_distractor_score;  // In total.
  float min_total_score;
};

}  // namespace dialgym::neural_tracker
