// From a turn's system act and n-best list to the network's inputs, and to the distributions that it estimates.
#pragma once

#include <span>
#include <vector>

#include "dialogue_state.hpp"
#include "label_table.hpp"
#include "turn_batch.hpp"

namespace dialgym::neural_tracker {

struct TurnInput {
  std::span<const dg_heard_item> heard;
  std::span<const float> observation;
  std::span<const EntryCounts> counts;  // Empty to treat every value as unseen.
};

// For one thread.
class TurnReader {
 public:
  // The arguments must outlive it.
  TurnReader(const TaskSchema& schema, const LabelTable& table);

  // Updates `state`, and appends the turn, its nodes and its distributions to `batch`. The caller links the sequences.
  void append_turn(const TurnInput& input, DialogueState state, TurnBatch& batch);

 private:
  // One slot's part of the current turn.
  struct SlotEvidence {
    SlotFeatures features;
    std::array<ValueFeatures, max_candidates> values;
    std::array<float, max_candidates> scores;  // The evidence of the focus rule.
    std::array<bool, max_candidates> is_new;
    history::Entry stated;  // By the system.
    bool is_mentioned;
  };
  // The properties of one hypothesis.
  struct ActSummary {
    int known_value_count = 0, answer_count = 0;
    bool informs = false, contradicts_system = false, has_slotless_value = false, has_untracked_item = false;
    bool is_malformed = false, requests_constraint = false, requests_detail = false;
    bool names_offered_entity = false, names_other_entity = false;
  };

  int find_candidate(std::int32_t slot, std::int32_t entry) const;
  int find_or_insert_candidate(std::int32_t slot, std::int32_t entry, float score);
  bool is_known_value(const dg_heard_item& item) const;

  void read_system_act();
  void read_entity_mention();
  ActSummary summarise_hypothesis(history::Act act) const;
  void read_hypothesis(history::Act act, float score);
  void read_item(history::Act act, const dg_heard_item& item, const ActSummary& summary, float score);
  void read_confirmation(history::Act act, float score);
  void update_beliefs(std::int32_t slot);

  void append_slot(std::int32_t slot, TurnBatch& batch);
  void append_categories(TurnBatch& batch) const;

  const TaskSchema* schema_;
  const LabelTable* table_;

  // Of the current turn.
  TurnInput input_;
  DialogueState::Header* header_ = nullptr;
  std::span<SlotState> states_;
  history::Act system_;
  std::int32_t asked_slot_ = DG_NONE;
  TurnFeatures turn_{};
  std::vector<SlotEvidence> evidence_;
};

}  // namespace dialgym::neural_tracker
