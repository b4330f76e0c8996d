// The network's inputs and outputs for a batch of turns. A turn has a node for each slot in use and for each of that
// slot's candidate values. No feature identifies a slot or a value.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "history/memory.hpp"
#include "nn/gru.hpp"

namespace dialgym::neural_tracker {

// A feature about the user is a sum over the hypotheses that have the property: of their scores or, where the name says
// so, of the scores' square roots. No feature depends on a hypothesis's rank.
struct TurnFeatures {
  float recency;  // 1 at the first turn, and decaying.
  float system_requests, system_confirms, system_selects, system_informs, system_asks_for_more;
  float offers, offers_new_entity, gives_details, has_no_match, lists_entities, system_repeats, has_entity;
  history::TypeScores type_scores;
  float other_type_score, max_score, user_repeats;
  float informs, informs_root, answers, informs_known_value, contradicts_system, has_slotless_value;
  float has_several_items, has_untracked_item, is_malformed;
  float requests_constraint, requests_detail, names_offered_entity, names_other_entity;
};

struct SlotFeatures {
  float is_constraint, is_entity, size, constraint_rate;
  float is_requested_by_system, is_queried_by_system, is_stated_by_system, has_offered_value;
  float informed, informed_root, dontcare, confirmed, requested, requested_root, valueless, contradicts_system;
  float none_belief, dontcare_belief, requested_belief;  // By the focus rule.
};

struct ValueFeatures {
  float is_value;
  float belief, previous_belief;     // By the focus rule.
  float total_score, repeated;       // Over the earlier turns; and that times this turn's score.
  float log_odds, count, frequency;  // From the training dialogues.
  float informed, affirmed, corrected, alternative, confirmed, denied, score_root;
  float is_first_item, with_other_item, with_known_value, with_answer, with_untracked_item, in_malformed_act;
  float is_named_by_system, is_listed_by_system, is_offered, system_value_affirmed, system_value_negated;
};

struct NodeFeatures {
  SlotFeatures slot;
  ValueFeatures value;  // Zeros for a slot's own node.
};

struct Node {
  std::uint32_t turn;
  std::uint32_t cell;  // Identifies the node from turn to turn of its dialogue.
  bool is_new;         // It does not continue the cell's previous node.
};

// The columns of a node's outputs.
enum Output : std::uint8_t {
  value_output,
  none_output,
  dontcare_output,
  unheard_output,  // A concrete value that is no candidate.
  offered_output,  // The offered entity's value, if that is no candidate.
  requested_output,
  not_requested_output,
};

// Its logit is `prior_logit` plus one of the network's outputs.
struct Outcome {
  std::uint32_t row;  // A turn for a category, otherwise a node.
  std::uint8_t column;
  std::int32_t entry;  // Of the observation, or DG_NONE.
  float prior_logit;
  float probability = 0;
  bool is_target = false;
};

// A softmax. Its loss is the negative log of the total probability of its targets, or 0 if it has none.
struct Distribution {
  enum class Kind : std::uint8_t { values, request, categories };

  Kind kind;
  std::uint32_t turn;
  std::uint32_t index;  // Of the slot or the category group.
  std::uint32_t first_outcome, end_outcome;
};

struct TurnBatch {
  std::vector<TurnFeatures> turn_features;
  std::vector<NodeFeatures> node_features;
  std::vector<Node> nodes;
  nn::PackedSequences turn_sequences, node_sequences;
  std::vector<Distribution> distributions;
  std::vector<Outcome> outcomes;

  auto get_outcomes(this auto& self, const Distribution& distribution) {
    return std::span(self.outcomes)
        .subspan(distribution.first_outcome, distribution.end_outcome - distribution.first_outcome);
  }

  // The rows added since the last call form one time step.
  void finish_step() {
    turn_sequences.step_ends.push_back(turn_features.size());
    node_sequences.step_ends.push_back(nodes.size());
  }

  void clear() {
    turn_features.clear();
    node_features.clear();
    nodes.clear();
    turn_sequences.clear();
    node_sequences.clear();
    distributions.clear();
    outcomes.clear();
  }
};

}  // namespace dialgym::neural_tracker
