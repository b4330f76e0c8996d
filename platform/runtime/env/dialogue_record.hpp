#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <dialgym/abi/base.h>
#include <dialgym/abi/dialogue_metrics.h>

#include "action.hpp"

namespace dialgym::host {

// A dialogue's actions and its outcome.
struct DialogueRecord {
  // As chosen, even those that the mask forbade. An invalid act is empty. An action under a supplied belief is its act.
  ActionSequence actions;
  std::size_t masked_count = 0;
  double reward = 0;
  bool success = false;
  std::int32_t failure_cause = DG_NONE;
  std::vector<dg_dialogue_metric> metrics{};  // The domain's own, once the dialogue is done.
};

}  // namespace dialgym::host
