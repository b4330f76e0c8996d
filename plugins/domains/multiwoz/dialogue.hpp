// The turn loop: system turn -> user -> evaluator -> error channel -> tracker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <dialgym/actions.hpp>

#include "multiwoz/channel.hpp"
#include "multiwoz/evaluator.hpp"

namespace dialgym::multiwoz {

inline constexpr std::size_t max_steps = 20;

class Dialogue {
 public:
  // `channel` is null for a task without noise. Keeps both pointers.
  Dialogue(const Model& model, const Channel* channel);

  void reset(std::uint64_t seed);
  // The user's draws include those of the goal; the system's, those of lexicalisation and of the rule system.
  void reset(Draws user_draws, Draws system_draws);

  // Each of these sets the system's turn, and then finish_step takes it to the user.
  void set_actions(ActionSet indexes, const Tracker& tracker);
  void set_expert_turn();
  void set_turn(Items grouped_turn) { system_turn_.assign(grouped_turn.begin(), grouped_turn.end()); }
  // Both return the reward.
  float finish_step();
  float waste_step();

  // What set_actions would make, without changing the dialogue.
  Turn preview_actions(ActionSet indexes, const Tracker& tracker) const;

  bool is_done() const { return is_done_; }
  std::size_t get_step_count() const { return step_count_; }
  // Once the dialogue is done.
  const Verdicts& get_verdicts() const { return verdicts_; }
  // Of the steps that were not wasted. Items count whether or not the user read them.
  std::size_t get_system_turn_count() const { return system_turn_count_; }
  std::size_t get_system_item_count() const { return system_item_count_; }

  Items get_system_turn() const { return {system_turn_.data(), system_turn_.size()}; }
  // The part of it that the user read.
  Items get_read_turn() const { return get_system_turn().first(read_size_); }
  const User& get_user() const { return user_; }
  const Evaluator& get_evaluator() const { return evaluator_; }
  const Tracker& get_tracker() const { return tracker_; }
  // Both are empty without a channel. So is the list when the user has said bye.
  std::span<const float> get_beliefs() const { return beliefs_; }
  std::span<const dialogue::Hypothesis> get_nbest() const { return nbest_.view(); }

 private:
  void count_items();
  void hear_user();
  float end_dialogue();

  const Model* model_;
  const Channel* channel_;
  Tracker initial_tracker_, tracker_;
  User user_;
  Evaluator evaluator_;
  Draws user_draws_, system_draws_;
  Random channel_random_;
  Turn system_turn_;
  std::size_t read_size_ = 0;
  std::size_t step_count_ = 0, system_turn_count_ = 0, system_item_count_ = 0;
  bool is_done_ = true;
  Verdicts verdicts_;
  std::vector<float> beliefs_;
  dialogue::NBest nbest_;
};

}  // namespace dialgym::multiwoz
