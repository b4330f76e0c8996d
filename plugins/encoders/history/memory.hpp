// The encoder's per-dialogue state. It is stored in the host's memory buffer of floats, which starts as zeros.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "heard_acts.hpp"
#include "structure.hpp"

namespace dialgym::history {

// An entry of the observation, or DG_NONE, kept as a float whose zero means none.
class Entry {
 public:
  Entry() = default;
  explicit Entry(std::int32_t entry) : shifted_(static_cast<float>(entry + 1)) {}
  std::int32_t get() const { return static_cast<std::int32_t>(shifted_) - 1; }

 private:
  float shifted_ = 0;
};

// Sums of the scores of the hypotheses that refer to one value.
struct ValueRecord {
  Entry entry;
  float stated = 0;
  float stated_now = 0;
  float queried = 0;  // "Is it v?", which the tracker takes for a request alone.
  float denied = 0;
  float unchallenged = 0;  // An offer named it, and the user did not object.
  float posterior = 0;     // The probability that it is the user's value.
};

struct SlotMemory {
  std::array<ValueRecord, 4> values;
  float questions = 0;
  float unanswered = 0;  // Asked for this slot, the user spoke of another.
  float mentioned_now = 0;
  float top_changed = 0;
  Entry top;
  Entry offered;  // The value that the offered entity has, if the system said it.

  ValueRecord find_record(std::int32_t entry) const;
  // A new value evicts the one with the lowest posterior.
  ValueRecord& find_or_insert(std::int32_t entry);
};

// The scores of a turn's hypotheses, summed by type.
using TypeScores = std::array<float, user_act_types.size()>;

struct DialogueMemory {
  float turn = 0;
  TypeScores heard{};
  float top_score = 0;
  float system_hash = 0;
  float user_hash = 0;
  float system_repeated = 0;
  float system_repeats = 0;
  float user_repeated = 0;
  float user_repeats = 0;
  float said_no_match = 0;
  float said_exhausted = 0;
  float said_new_entity = 0;
  Entry entity;  // The last that the system named, unless it has found nothing since.
  Entry last_entity;
  float entities = 0;
  float no_matches = 0;
  float turns_on_entity = 0;
  float objected = 0;  // Since the entity was named.
  float accepted = 0;
  float requested_alternative = 0;
  float answers = 0;
  float constraints_now = 0;
  float entity_named_now = 0;
  float other_named_now = 0;
};

struct Memory {
  DialogueMemory* dialogue;
  std::span<SlotMemory> slots;

  static std::size_t get_width(const TaskStructure& structure);
  Memory(const TaskStructure& structure, std::span<float> floats);

  // Applies a turn: the system's act, and the n-best list that answered it.
  void update(const TaskStructure& structure, std::span<const dg_heard_item> heard,
              std::span<const TopBeliefs> beliefs) const;
};

}  // namespace dialgym::history
