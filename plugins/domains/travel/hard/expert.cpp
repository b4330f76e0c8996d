// The handcrafted policy of the hard settings. It settles the flight, carries its city, party and dates over to the
// hotel, and tries another flight when no hotel goes with it.
#include <optional>

#include "travel/hard/system.hpp"

namespace dialgym::travel::hard {
namespace {

constexpr double question_threshold = 0.5;
constexpr double confidence_margin = 0.2;
constexpr double thanks_threshold = 0.1;     // An objection is rarely misrecognised as thanks.
constexpr double certainty_threshold = 0.8;  // A value below it is confirmed before it makes the system give up a trip.

class RuleAgent {
 public:
  explicit RuleAgent(const Tracker& tracker) : tracker_(tracker) {}

  Action select_action() const {
    for (const Subtask subtask : subtasks) {
      if (tracker_.bookings()[subtask] && tracker_.feedback(subtask).request_probability > question_threshold) {
        return {Kind::inform, subtask};
      }
    }
    if (const auto action = settle_flight()) return *action;
    if (const auto action = align_hotel_slots()) return *action;
    if (const auto action = settle_hotel()) {
      if (is_allowed(*action, tracker_)) return *action;
      // The belief can lose the city or the party of a hotel that is already tied to the flight.
      return {Kind::carry_over, tracker_.is_known(slot::hotel_city) ? slot::guests : slot::hotel_city};
    }
    for (const Subtask subtask : {hotel, flight}) {
      if (!tracker_.bookings()[subtask].booked) return {Kind::book, subtask};
    }
    const double thanks = tracker_.act_type_score(ActType::thankyou) + tracker_.act_type_score(ActType::bye);
    return {thanks > thanks_threshold ? Kind::close : Kind::reqmore};
  }

 private:
  double get_confidence(SlotId slot) const { return tracker_.belief(slot).top().probability; }

  // Confirms the least certain of the accepted values in `slots`, if its belief is below certainty_threshold.
  std::optional<Action> confirm_uncertain_slot(SlotSet slots) const {
    std::optional<Action> action;
    for (double lowest = certainty_threshold; slots != 0;) {
      const SlotId slot = pop_first_slot(slots);
      if (!tracker_.is_known(slot) || get_confidence(slot) >= lowest) continue;
      lowest = get_confidence(slot);
      action = {Kind::confirm, slot};
    }
    return action;
  }

  // Optional slots are not requested: a misheard answer costs more than the correction of an offer.
  std::optional<Action> settle_flight() const {
    for (const SlotId slot : {slot::destination, slot::origin, slot::party}) {
      if (!tracker_.is_known(slot)) return Action{Kind::request, slot};
    }
    if (tracker_.is_valid(flight)) return std::nullopt;
    return Action{tracker_.matches(flight).count == 0 ? Kind::no_result : Kind::offer, flight};
  }

  // If the two subtasks disagree on the city or the party, the flight's value is checked only if it is much less
  // certain.
  std::optional<Action> align_hotel_slots() const {
    if (tracker_.is_valid(hotel) && tracker_.is_tied()) return std::nullopt;
    for (const SlotId slot : {slot::hotel_city, slot::guests, slot::check_in, slot::check_out}) {
      if (tracker_.accepted_value(slot) == tracker_.get_carried_value(slot)) continue;
      const SlotId flight_slot = get_goal_slot(slot);
      if (tracker_.is_known(slot) && get_confidence(slot) > get_confidence(flight_slot) + confidence_margin) {
        return Action{Kind::confirm, flight_slot};
      }
      return Action{Kind::carry_over, slot};
    }
    return std::nullopt;
  }

  Action change_flight() const {
    if (tracker_.alternative_flight() != no_row) return {Kind::alternative, flight};
    if (const auto action = confirm_uncertain_slot(all_constraints)) return *action;
    return tracker_.last_system_act() == suggest_act ? Action{Kind::offer, flight} : Action{Kind::suggest};
  }

  std::optional<Action> settle_hotel() const {
    if (tracker_.matches(hotel).count == 0) {
      return tracker_.is_reported(hotel) ? change_flight() : Action{Kind::no_result, hotel};
    }
    if (!tracker_.is_valid(hotel)) return Action{Kind::offer, hotel};
    if (!tracker_.is_over_budget()) return std::nullopt;
    if (tracker_.bookings()[hotel].row != tracker_.matches(hotel).cheapest) return Action{Kind::offer, hotel};
    return confirm_uncertain_slot(slot_bit(slot::budget)).value_or(change_flight());
  }

  const Tracker& tracker_;
};

}  // namespace

Action select_expert_action(const Tracker& tracker) { return RuleAgent(tracker).select_action(); }

}  // namespace dialgym::travel::hard
