// The system side of a dialogue: belief tracking, the action mask, and the mapping of summary actions to full acts.
#pragma once

#include <cstdint>
#include <span>

#include <dialgym/random.hpp>

#include "slot_filling/layout.hpp"
#include "slot_filling/tracker.hpp"

namespace dialgym::slot_filling {

class System {
 public:
  explicit System(const Domain& domain);

  void reset(std::uint64_t seed);
  // `true_act`, if not null, is tracked after `nbest`.
  void track_turn(const Act& system, std::span<const Hypothesis> nbest, const Act* true_act = nullptr);
  const Tracker& tracker() const { return tracker_; }

  // Instead of track_turn, for a supplied belief: begin_turn once, and then set_belief any number of times.
  // `source` has tracked the system's acts. set_belief normalizes and completes `observation`.
  void begin_turn();
  void set_belief(const TaskLayout& layout, const Tracker& source, std::span<float> observation);

  // Without `apply_mask`, only repeat and restart are forbidden.
  void write_mask(bool apply_mask, std::span<std::uint8_t> mask) const;
  void execute(SummaryAction action, Act& act);
  // The handcrafted policy. Returns the summary action nearest to its act.
  SummaryAction execute_expert(Act& act);
  // `act` is valid.
  SummaryAction find_nearest_action(const Act& act) const;

 private:
  // PyDial's summary actions and its handcrafted policy differ in small ways.
  enum class ActSource : std::uint8_t { summary_action, expert };

  // With this many slots accepted, the system may offer a venue even if more questions would narrow the choice.
  static constexpr std::size_t min_accepted_for_offer = 4;

  // system.cpp
  void update_mode();
  bool is_alternative_pending() const {
    return !has_offered_alternative_ && (was_alternative_pending_ || is_alternative_requested_);
  }
  Method find_mode(ActSource source) const;
  bool is_acknowledgement() const;
  Slots get_requested_slots() const;
  Value accepted_value(SlotId slot) const { return tracker_.slot(slot).top().value; }
  void limit_slot_count(Slots& slots);
  Row select_match(const Search& search);
  void inform_by_constraints(Act& act);
  void inform_by_name(Act& act);
  void inform_alternatives(ActSource source, Act& act);
  void offer_venue(Row row, Slots slots, Act& act);
  void inform_details(Row row, Act& act);
  void inform_no_match(const Slots& slots, ActSource source, Act& act) const;
  void inform_exhausted_list(Act& act);

  // expert.cpp
  SummaryAction search_and_offer(Method mode, Act& act);
  bool answer_requests(Act& act);

  const Domain* domain_;
  Random random_;
  Method mode_ = Method::byconstraints;
  // A request for an alternative is pending until inform_alternatives is executed.
  bool was_alternative_pending_ = false;   // At the start of this turn.
  bool is_alternative_requested_ = false;  // In this turn.
  bool has_offered_alternative_ = false;   // In this turn.
  Tracker tracker_;
};

}  // namespace dialgym::slot_filling
