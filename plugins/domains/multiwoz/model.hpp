// What all dialogues of a task share: its rules, and the content of the data file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "multiwoz/goal.hpp"
#include "multiwoz/vocabulary.hpp"

namespace dialgym::multiwoz {

struct Rules {
  bool is_strict = false;
  bool is_noisy = false;
  bool adds_booking_reference = false;   // A book action also informs `ref`.
  bool rewards_user_completion = false;  // Instead of strict success.
};

// The tracker stores `canonical` when it hears `value`.
struct Synonym {
  Domain domain;
  Slot slot;
  StoredValue value, canonical;
};

struct RecordedDialogue {
  bool is_held_out;
  std::size_t first_turn, end_turn;  // The user's turns and the system's alternate.
};

// The corpus, with each turn as ascending indexes into its speaker's vocabulary.
struct RecordedDialogues {
  std::vector<RecordedDialogue> dialogues;
  std::vector<std::size_t> turn_offsets{0};
  std::vector<std::int32_t> indexes;

  std::span<const std::int32_t> get_turn(std::size_t turn) const {
    return {indexes.data() + turn_offsets[turn], indexes.data() + turn_offsets[turn + 1]};
  }
};

// Not copyable, since its members refer to each other.
struct Model {
  // `records` is the data file without its first line. Throws BadInput if they are malformed.
  Model(Rules task_rules, std::string_view records);

  // Of the goal generator, the evaluator and the rule system. Under ConvLab-3's rules it differs from `database`.
  const Database& get_goal_database() const { return rules.is_strict ? database : original_database; }

  // The belief's form of a value that the user informs.
  StoredValue normalize_value(Domain domain, Slot slot, Value value) const {
    const StoredValue folded = values[value].folded;
    for (const Synonym& synonym : synonyms) {
      if (synonym.value == folded && synonym.domain == domain && synonym.slot == slot) return synonym.canonical;
    }
    return folded;
  }

  Rules rules;
  ValueTable values;
  Database database;           // Of the state vector, the masks and lexicalisation.
  Database original_database;  // Empty under the strict rules.
  GoalModel goals;
  std::vector<Synonym> synonyms;
  TupleVocabulary user_tuples, system_tuples;
  std::size_t item_limit = 0;  // 95% of the corpus's system turns have at most this many items.
  RecordedDialogues corpus;
};

}  // namespace dialgym::multiwoz
