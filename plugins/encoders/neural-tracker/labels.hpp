// A training dialogue's labels, from its clean targets. A clean target holds only what the user has said so far, by the
// rules of the task's tracker, so where entries are fixed the labels depart from it in three ways:
//
// - A constraint that the user states later is the label from the first turn on.
// - A constraint that the user only asks about, as in confirm(food=thai), is a label too.
// - An entity that the user has named stops being the label when the system offers another.
#pragma once

#include <span>
#include <vector>

#include <dialgym/encoder.hpp>

#include "label_table.hpp"
#include "turn_batch.hpp"

namespace dialgym::neural_tracker {

class DialogueLabels {
 public:
  // `schema` and `turns` must outlive it.
  DialogueLabels(const TaskSchema& schema, const TrainingTurns& turns, std::size_t dialogue);

  std::size_t get_first_turn() const { return first_turn_; }
  std::size_t get_turn_count() const { return turn_count_; }

  // Adds `increment` to each count that this dialogue contributes to.
  void add_counts(std::span<EntryCounts> counts, int increment) const;
  // Sets `is_target` in a distribution of the dialogue's turn number `depth`.
  void mark_targets(std::size_t depth, const Distribution& distribution, std::span<Outcome> outcomes) const;

 private:
  struct Label {
    std::int32_t entry;
    bool is_uncertain = false;  // The entry was taken from an n-best list, so the value may be an unheard one.
  };

  auto& get_label(this auto& self, std::size_t depth, std::size_t slot) {
    return self.labels_[(depth * self.schema_->slots.size()) + slot];
  }
  std::span<const dg_heard_item> get_heard(std::size_t depth) const { return row(turns_->heard, first_turn_ + depth); }
  float get_clean_belief(std::size_t depth, std::int32_t entry) const;
  // The concrete value that the n-best list of a turn most probably asks about, or DG_NONE.
  std::int32_t find_confirmed_entry(std::size_t depth, std::int32_t slot) const;
  void label_unstated_constraint(std::int32_t slot);
  void clear_superseded_entities(std::int32_t slot);

  const TaskSchema* schema_;
  const TrainingTurns* turns_;
  std::size_t first_turn_, turn_count_;
  std::vector<Label> labels_;  // By turn, then by slot.
};

}  // namespace dialgym::neural_tracker
