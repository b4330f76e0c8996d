// The focus belief tracker (Henderson et al. 2014), with the rules and quirks of PyDial's.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "slot_filling/slot_belief.hpp"

namespace dialgym::slot_filling {

class Tracker {
 public:
  // A value that has had evidence. The entries of a slot form a linked list, in the order of their first evidence.
  struct Entry {
    double probability, evidence;  // The evidence is this turn's.
    std::uint32_t next;
    Value value;
    SlotId slot;
  };

  explicit Tracker(const Domain& domain);

  void reset();
  // The scores sum to 1.
  void update(const Act& system, std::span<const Hypothesis> nbest);

  // A belief from another tracker: call the setters, and then finish_assignment.
  void set_slot(SlotId slot, std::span<const float> listed, float unmentioned, float dontcare_probability);
  void set_method(Method method, double probability) { methods_[std::to_underlying(method)] = probability; }
  void set_discourse(Discourse act, double probability) { discourse_[std::to_underlying(act)] = probability; }
  void set_requested(SlotId slot, double probability) { requested_[slot] = probability; }
  // Copies what `source` knows of the system's acts, and searches the database.
  void finish_assignment(const Tracker& source);

  const SlotBelief& slot(SlotId slot) const { return slots_[domain_->belief_indexes[slot]].belief; }
  // Of all slots. A value may recur, and then its last entry holds. A belief from another tracker has none.
  std::span<const Entry> entries() const { return entries_; }
  double method(Method method) const { return methods_[std::to_underlying(method)]; }
  double discourse(Discourse act) const { return discourse_[std::to_underlying(act)]; }
  std::span<const double> requested() const { return requested_; }

  bool offer_happened() const { return last_mention_ == VenueMention::venue; }
  bool informed_none() const {
    return last_mention_ == VenueMention::no_match || last_mention_ == VenueMention::exhausted_list;
  }
  Value last_venue() const { return last_venue_; }  // Or no_value.
  std::span<const Value> venues_since_none() const { return venues_since_none_; }

  bool is_accepted(SlotId slot) const { return (accepted_set_ & slot_bit(slot)) != 0; }
  // The accepted slots, in PyDial's order.
  Slots accepted() const { return {accepted_.begin(), accepted_.end()}; }
  std::size_t accepted_count() const { return accepted_.size(); }
  // Constrained by their values, in descending order of belief.
  const Search& search() const { return search_; }

 private:
  static constexpr std::uint32_t no_entry = UINT32_MAX;

  struct SlotState {
    SlotBelief belief;
    double evidence = 0;  // This turn's total.
    std::uint32_t first_entry = no_entry;
  };

  SlotState& get_state(SlotId slot) { return slots_[domain_->belief_indexes[slot]]; }
  void track_system_act(const Act& system);
  Method track_hypothesis(const Act& system, const Act& act, double score);
  Method track_items(const Act& system, const Act& act, double score);
  void add_evidence(Item item, double score);
  void apply_evidence(SlotId slot);
  void add_request(SlotId slot, double score);
  void update_methods(const std::array<double, 6>& scores);
  void update_search(SlotSet changed);

  const Domain* domain_;
  SlotSet pending_slots_ = 0;
  SlotSet accepted_set_ = 0;
  VenueMention::Kind last_mention_ = VenueMention::nothing;
  Value last_venue_ = no_value;
  std::array<double, 6> methods_{};
  std::array<double, 7> discourse_{};
  SmallVector<double, 11> requested_;
  SmallVector<Value, 12> venues_since_none_;
  Search search_;
  SmallVector<SlotId, max_constraint_slots> accepted_;
  SmallVector<SlotState, 8> slots_;  // In belief_order.
  SmallVector<Entry, 20> entries_;
};

}  // namespace dialgym::slot_filling
