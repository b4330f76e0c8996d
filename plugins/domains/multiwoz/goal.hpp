// User goals, and their generation from MultiWOZ's goal statistics.
#pragma once

#include <algorithm>
#include <vector>

#include "multiwoz/database.hpp"
#include "multiwoz/draws.hpp"

namespace dialgym::multiwoz {

// A map that keeps its insertion order.
class SlotMap {
 public:
  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  Constraints get_entries() const { return {entries_.data(), entries_.size()}; }
  SlotSet get_slots() const { return slots_; }
  bool contains(Slot slot) const { return slots_.contains(slot); }

  // The map must contain `slot`.
  Value operator[](Slot slot) const { return std::ranges::find(entries_, slot, &SlotValue::slot)->value; }

  void assign(Slot slot, Value value) {
    if (contains(slot)) {
      std::ranges::find(entries_, slot, &SlotValue::slot)->value = value;
    } else {
      entries_.push_back({slot, value});
      slots_.insert(slot);
    }
  }

  void erase(Slot slot) {
    if (contains(slot)) entries_.erase(std::ranges::find(entries_, slot, &SlotValue::slot));
    slots_.erase(slot);
  }

 private:
  StaticVector<SlotValue, 10> entries_;
  SlotSet slots_;
};

struct DomainGoal {
  Domain domain{};
  SlotMap constraints;          // ConvLab-3's `info`, by which the dialogue is judged.
  SlotMap failing_constraints;  // `fail_info`: no row matches them. If there are any, the user states them first.
  SlotMap requests;             // `reqt`, with "?" or the answer.
  SlotMap booking;              // `book`; empty if the goal has no booking.
};

inline constexpr std::size_t max_goal_domains = 3;
using Goal = StaticVector<DomainGoal, max_goal_domains>;

// The element of `goal` for `domain`, or null.
auto* find_domain_goal(auto& goal, Domain domain) {
  const auto found = std::ranges::find(goal, domain, &DomainGoal::domain);
  return found == goal.end() ? nullptr : &*found;
}

struct SlotDistribution {
  Slot slot{};
  double probability = 0;
  std::vector<StoredValue> values;  // Empty for a request.
  Weights weights;
};

struct DomainGoalModel {
  std::vector<std::vector<Slot>> combinations;
  Weights combination_weights;
  std::vector<SlotDistribution> constraints, requests, booking;
  double booking_probability = 0;
};

struct GoalModel {
  std::vector<std::vector<Domain>> orderings;
  Weights ordering_weights;
  PerDomain<DomainGoalModel> domains;
};

// Replaces `goal`. Its constraints match a row of `database`.
void generate_goal(const GoalModel& model, const Database& database, Draws& draws, Goal& goal);

}  // namespace dialgym::multiwoz
