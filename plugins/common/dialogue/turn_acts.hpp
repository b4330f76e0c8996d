// A turn's acts in the structures of abi/acts.h.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <dialgym/abi/acts.h>

#include "dialogue/act_text.hpp"

namespace dialgym::dialogue {

class TurnActsBuffer {
 public:
  // The result points into this buffer and `vocabulary`. Converting the same acts again leaves it valid.
  dg_turn_acts convert_acts(const Act& system_act, std::span<const Hypothesis> nbest, const Vocabulary& vocabulary,
                            TypeNames types);

 private:
  std::string texts_;  // Each ends with NUL.
  std::vector<dg_act_item> items_;
  std::vector<dg_act> acts_;
};

}  // namespace dialgym::dialogue
