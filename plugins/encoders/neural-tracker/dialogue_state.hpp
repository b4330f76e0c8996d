// What the turn reader keeps for a dialogue. It is stored in a buffer of floats, which starts as zeros.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "history/memory.hpp"

namespace dialgym::neural_tracker {

inline constexpr std::size_t max_candidates = 5;  // For each slot.
inline constexpr std::size_t cells_per_slot = 1 + max_candidates;

struct Candidate {
  history::Entry entry;
  float belief = 0;  // By the focus rule, as are the beliefs of SlotState.
  float total_score = 0;
  float log_odds = 0, count = 0, frequency = 0;
};

struct SlotState {
  std::array<Candidate, max_candidates> candidates;
  float has_node = 0;
  float mentioned_belief = 0, dontcare_belief = 0, requested_belief = 0;
  history::Entry offered;  // The offered entity's value, if the system has stated it.
};

struct DialogueState {
  struct Header {
    float turn_count = 0;
    float system_hash = 0, user_hash = 0;
    history::Entry entity;  // The last that the system named, unless it has found nothing since.
  };

  static std::size_t get_width(std::size_t slot_count) {
    return (sizeof(Header) + (slot_count * sizeof(SlotState))) / sizeof(float);
  }
  DialogueState(std::span<float> floats, std::size_t slot_count)
      : header(reinterpret_cast<Header*>(floats.data())), slots(reinterpret_cast<SlotState*>(header + 1), slot_count) {}

  Header* header;
  std::span<SlotState> slots;
};

}  // namespace dialgym::neural_tracker
