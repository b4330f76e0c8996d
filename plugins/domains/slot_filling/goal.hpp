// User goals: their representation, sampling and evaluation.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <dialgym/random.hpp>

#include "slot_filling/domain.hpp"

namespace dialgym::slot_filling {

class Goal {
 public:
  enum class Result : std::uint8_t { satisfied, no_matching_venue, request_unanswered };

  // A goal with no constraint and a request for the name.
  explicit Goal(const Domain& domain);
  void reset();

  // In the order in which they were set. The excluded venue is the negated one.
  std::span<const Item> constraints() const { return constraints_; }
  Value constraint_value(SlotId slot) const { return slots_[slot].constraint; }  // Or no_value.
  bool has_concrete_value(SlotId slot) const {
    return constraint_value(slot) != no_value && constraint_value(slot) != dontcare;
  }
  Value excluded() const { return excluded_; }  // Or no_value.
  void set_constraint(SlotId slot, Value value);
  void exclude_venue(Value name);  // no_value drops the exclusion.
  void drop_name_constraints();

  Slots requests() const { return domain_->sort_in_hash_order(Slots(requests_.begin(), requests_.end())); }
  Slots open_requests() const;
  bool has_open_request() const { return open_ != 0; }
  bool has_request(SlotId slot) const { return (requested_ & slot_bit(slot)) != 0; }
  Value answer(SlotId slot) const {
    return (requested_ & ~open_ & slot_bit(slot)) != 0 ? slots_[slot].answer : no_value;
  }
  void open_request(SlotId slot);
  void fill_request(SlotId slot, Value value);  // Adds the request, if it is new.
  void reopen_requests() { open_ = requested_; }

  Result evaluate() const;

  bool operator==(const Goal&) const = default;

  int patience = 0;

 private:
  struct SlotState {
    Value constraint = no_value;
    Value answer = no_value;

    bool operator==(const SlotState&) const = default;
  };

  Value excluded_ = no_value;
  const Domain* domain_;
  SlotSet requested_ = 0;
  SlotSet open_ = 0;
  SmallVector<Item, 6> constraints_;
  SmallVector<SlotState, 12> slots_;
  SmallVector<SlotId, 16> requests_;  // In the order in which they were added.
};

// Samples goals as if three constraint slots (or all, if there are fewer) and their values were redrawn until two or
// three rows match. One or two slots may never narrow the rows that far; then any goal with a match and a value other
// than dontcare is accepted. The accepted goals are enumerated once, so sampling needs no rejection loop.
class GoalGenerator {
 public:
  // Throws BadInput, naming `source`, if no goal is accepted.
  GoalGenerator(const Domain& domain, std::string_view source);

  // Overwrites `goal`, whose storage is reused.
  void sample(Random& random, Goal& goal) const;

 private:
  static constexpr std::size_t max_goal_slots = 3;
  using GoalSlots = boost::container::static_vector<SlotId, max_goal_slots>;

  enum class Criterion : std::uint8_t { two_or_three_matches, any_match };

  // Equiprobable goals: those with the same slots, and dontcare for the same ones.
  struct Family {
    GoalSlots slots;
    SlotSet concrete;
    std::size_t first, count;  // In examples_.
  };

  void add_families(Criterion criterion);
  void enumerate_examples(SlotSet concrete, Criterion criterion);

  const Domain& domain_;
  std::vector<Family> families_;
  std::vector<double> bounds_;  // The families' cumulative weights.
  std::vector<Row> examples_;   // For each goal, a row that has its values.
  Slots request_pool_;
};

}  // namespace dialgym::slot_filling
