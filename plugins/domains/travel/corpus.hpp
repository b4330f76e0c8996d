// Recorded dialogues as tokens: the system's are the task's actions, the user's are TYPE or TYPE(SLOT).
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include <dialgym/abi/corpus.h>
#include <dialgym/abi/token_slots.h>

#include "travel/corpus_data.hpp"
#include "travel/ontology.hpp"

namespace dialgym::travel {

// Maps one of Frames' argument keys to a slot.
std::optional<SlotId> find_slot_for_key(std::string_view key);

// Not copyable, since its views point into it.
class Corpus {
 public:
  struct Count {
    std::size_t mapped = 0, all = 0;
  };
  // The numbers of acts and turns that map to at least one token.
  struct Coverage {
    Count wizard_acts, wizard_turns, user_acts;
  };

  explicit Corpus(const CorpusData& corpus_data, bool is_hard = false);
  Corpus(const Corpus&) = delete;
  Corpus& operator=(const Corpus&) = delete;

  const dg_corpus& split(bool held_out) const { return splits_[held_out ? 1 : 0].view; }
  const dg_token_slots& token_slots() const { return token_slots_; }
  const Coverage& coverage() const { return coverage_; }

 private:
  struct Split {
    std::vector<std::size_t> offsets{0};
    std::vector<std::int32_t> tokens;
    dg_corpus view{};
  };

  void add_turn(const RecordedTurn& turn, std::vector<std::int32_t>& tokens);
  std::vector<std::int32_t> intern_user_tokens(const RecordedAct& act);

  bool is_hard_;
  Strings names_;
  std::vector<dg_token> vocabulary_;
  std::vector<std::int32_t> slots_;  // Of each token. DG_NONE for the system's, whose actions have theirs.
  std::vector<dg_token_slot> token_slot_entries_;
  dg_token_slots token_slots_{};
  std::array<Split, 2> splits_;
  Coverage coverage_;
};

}  // namespace dialgym::travel
