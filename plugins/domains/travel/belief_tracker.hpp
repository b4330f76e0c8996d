// The part of the dialogue state that follows from system acts and n-best lists, without the database.
#pragma once

#include <array>
#include <span>

#include "travel/booking_state.hpp"

namespace dialgym::travel {

struct Belief {
  Value value = no_value;
  double probability = 0;
};

// The focus rule: evidence of weight q scales the previous belief by 1 - q. Only the top values are stored.
class SlotBelief {
 public:
  SlotBelief() = default;
  explicit SlotBelief(double unmentioned) : unmentioned_(unmentioned) {}

  void decay(double evidence);
  void add_evidence(Value value, double evidence);

  // In descending order, dontcare among them.
  std::span<const Belief> top_beliefs() const { return {top_beliefs_.data(), value_count_}; }
  Belief top() const { return top_beliefs_[0]; }
  double unmentioned() const { return unmentioned_; }

 private:
  std::array<Belief, 6> top_beliefs_{};
  std::size_t value_count_ = 0;
  double unmentioned_ = 1;
};

// The user's tracked response to a subtask's latest offer or booking.
struct Feedback {
  double accepted = 0, rejected = 0;
  double request_probability = 0;  // The probability of an open request for its detail slot.
};

class BeliefTracker {
 public:
  const SlotBelief& belief(SlotId slot) const { return beliefs_[slot]; }
  // The top value if its belief exceeds the acceptance threshold, and otherwise dontcare.
  Value accepted_value(SlotId slot) const { return accepted_values_[slot]; }
  const SlotValues& accepted_values() const { return accepted_values_; }
  bool is_known(SlotId slot) const { return accepted_values_[slot] != dontcare; }
  const BookingState& bookings() const { return bookings_; }
  const Feedback& feedback(Subtask subtask) const { return feedback_[subtask]; }
  ActType last_system_act() const { return last_system_act_; }
  // The total score of the hypotheses of this type in the latest n-best list.
  double act_type_score(ActType type) const { return act_type_scores_[std::to_underlying(type)]; }

  // These replace an estimate with a supplied one.
  void set_slot_belief(SlotId slot, const SlotBelief& belief);
  // These first clamp and normalise the entries of an observation: accepted, rejected and question; one for each type.
  void read_feedback(Subtask subtask, std::span<float> entries);
  void read_act_type_scores(std::span<const ActType> types, std::span<float> entries);

 protected:
  void track_acts(const Act& system, std::span<const Hypothesis> nbest);

 private:
  void update_beliefs(const Act& system, std::span<const Hypothesis> nbest);
  void update_accepted_value(SlotId slot);
  void update_feedback(const Act& system, std::span<const Hypothesis> nbest);

  std::array<SlotBelief, hard_user_slot_count> beliefs_{};
  SlotValues accepted_values_{};
  BookingState bookings_;
  std::array<Feedback, 2> feedback_{};
  ActType last_system_act_ = ActType::hello;
  std::array<double, act_names.size()> act_type_scores_{};
};

}  // namespace dialgym::travel
