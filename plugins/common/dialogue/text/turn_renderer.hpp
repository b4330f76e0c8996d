// Renders the user's acts as English that determines them: each item is one phrase of a sentence.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <dialgym/abi/acts.h>

#include "dialogue/text/phrasebook.hpp"

namespace dialgym::dialogue {

// What the user talks about.
enum class Subject : std::uint8_t {
  single_entity,  // The item type=VALUE names it.
  topics,         // A slot is TOPIC-SLOT, and an item of TOPIC alone introduces the topic.
};

class TurnRenderer {
 public:
  TurnRenderer(Phrasebook phrasebook, Subject subject) : phrasebook_(std::move(phrasebook)), subject_(subject) {}

  const Phrasebook& phrasebook() const { return phrasebook_; }
  // A hypothesis of score 1 is its words alone. Otherwise each has a line that starts with its score: [0.71].
  std::string render_turn(const dg_turn_acts& turn, std::uint64_t seed, bool is_held_out) const;

 private:
  Phrasebook phrasebook_;
  Subject subject_;
};

}  // namespace dialgym::dialogue
