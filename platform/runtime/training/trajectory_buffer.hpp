// Whole dialogues, stored sparsely, so that they can be encoded again when the encoder changes.
#pragma once

#include <span>
#include <vector>

#include "batch_encoder.hpp"
#include "platform/runtime/loader/agent.hpp"
#include "sparse_matrix.hpp"

namespace dialgym::host {

// The members of Transitions that stay empty unless they are asked for.
struct OptionalColumns {
  bool heard_acts = false, features = false;
};

// Consecutive turns, each with what the system saw, did and earned.
struct Transitions {
  SparseMatrix observations;
  HeardTurns heard;
  std::vector<float> features;  // As the policy got them.
  std::vector<std::uint8_t> masks;
  std::vector<std::int32_t> previous_actions;
  std::vector<std::int32_t> actions;         // The next turn's previous action, which a replay reproduces.
  std::vector<std::int32_t> policy_actions;  // The same, but an index under a supplied belief is as chosen.
  std::vector<float> rewards;

  void append(const Transitions& other);
  void clear();
};

// The one place in a run that asks for clean targets.
class TrajectoryBuffer {
 public:
  // `encoder` must outlive it.
  explicit TrajectoryBuffer(const Encoder& encoder);

  // The features of an encoder that tracks cannot be computed again, so they are kept until the agent observes them.
  OptionalColumns get_optional_columns() const {
    return {encoder_->plugin().needs(DG_NEEDS_HEARD_ACTS), encoder_->tracks()};
  }
  // Whether dialogues that are added from now on get clean targets, if the encoder needs them. Initially false.
  void set_encoder_trains(bool encoder_trains) { encoder_trains_ = encoder_trains; }
  // `instance` has just finished the dialogue that `turns` are of.
  void add_dialogue(const Transitions& turns, const EnvInstance& instance);
  void clear();

  std::size_t dialogue_count() const { return offsets_.size() - 1; }
  std::size_t turn_count() const { return offsets_.back(); }
  const Transitions& transitions() const { return transitions_; }

  dg_training_turns get_training_turns(std::size_t first_new_turn) const;
  // The features of every turn of the dialogues begin..end-1, each encoded from its start. Valid until the next call.
  // If the encoder tracks, a policy must have played them, and they must not have been passed to the agent yet.
  std::span<const float> encode_dialogues(std::size_t begin, std::size_t end);
  // Lets the agent observe the dialogues from `first_dialogue` on.
  void pass_to_agent(Agent& agent, std::size_t first_dialogue);

 private:
  void encode_block(std::size_t begin, std::size_t end, std::span<float> features);

  const Encoder* encoder_;
  BatchEncoder batch_encoder_;
  bool encoder_trains_ = false;
  std::vector<std::size_t> offsets_{0};
  Transitions transitions_;
  std::vector<std::int32_t> action_words_;  // Each dialogue's chosen actions, packed.
  std::vector<std::size_t> word_offsets_{0};
  SparseMatrix clean_targets_;
  std::vector<float> scratch_;
};

}  // namespace dialgym::host
