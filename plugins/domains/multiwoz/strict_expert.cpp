#include <algorithm>

#include "multiwoz/experts.hpp"

namespace dialgym::multiwoz {
namespace {

// Below it, a value is asked for again before the user is told that nothing matches.
constexpr float nooffer_confidence = 0.9F;
// From it on, an item of the user's last turn counts as heard.
constexpr float heard_probability = 0.05F;
// Under noise, the priority of answering a request that may have been lost, and of stating a slot that has no value.
constexpr float lost_request_priority = 0.3F;
constexpr float empty_slot_priority = 0.1F;
// Scales the priority of a slot that the last turn informed.
constexpr float repetition_factor = 0.3F;

class StrictExpert {
 public:
  StrictExpert(const Model& model, const Tracker& tracker)
      : model_(model), tracker_(tracker), domain_(tracker.get_user_domain()), schema_(schemas[domain_]) {}

  ActionList choose_actions() && {
    if (tracker_.get_matches(domain_).count == 0) {
      resolve_no_match();
    } else if (lacks_constraints()) {
      request_empty_slots();
    } else {
      serve_user();
    }
    std::ranges::sort(actions_);
    return std::move(actions_);
  }

 private:
  bool is_empty(Slot slot) const { return tracker_.get_value(domain_, slot) == literal::empty; }
  float get_heard(Intent intent, Slot slot) const { return tracker_.get_user_probability(intent, domain_, slot); }

  // Returns false if the action does not exist, is masked, is chosen already, or would not be read.
  bool add_action(Intent intent, Slot slot) {
    const std::int32_t index = model_.system_tuples.find(intent, domain_, slot);
    if (index < 0 || tracker_.get_mask()[static_cast<std::size_t>(index)] == 0 ||
        actions_.size() == model_.item_limit || std::ranges::contains(actions_, index)) {
      return false;
    }
    actions_.push_back(index);
    return true;
  }

  bool was_said(Intent intent, Slot slot) const {
    const std::int32_t index = model_.system_tuples.find(intent, domain_, slot);
    return index >= 0 && tracker_.get_state()[first_system_entry + static_cast<std::size_t>(index)] != 0;
  }

  // The probability that the user's last turn informed a value.
  float get_inform_probability() const {
    float probability = 0;
    for (const Slot slot : schema_.belief_slots) probability = std::max(probability, get_heard(Intent::inform, slot));
    return probability;
  }

  // A nooffer makes the user leave unless its goal really fails, so doubtful values are checked first. So are all
  // values if the user's answer to a nooffer or to that check was lost.
  void resolve_no_match() {
    const ConstraintList constraints = tracker_.get_constraints(domain_);
    const auto was_refused = [&](Slot slot) { return was_said(Intent::nooffer, slot); };
    const bool is_current = !model_.rules.is_noisy || (get_inform_probability() > 0.5F &&
                                                       std::ranges::none_of(schema_.belief_slots, was_refused));
    for (const SlotValue constraint : constraints) {
      if (!is_current || tracker_.get_probability(domain_, constraint.slot) < nooffer_confidence)
        add_action(Intent::request, constraint.slot);
    }
    if (!actions_.empty() || add_action(Intent::nooffer, Slot::none)) return;
    for (const SlotValue constraint : constraints) add_action(Intent::request, constraint.slot);
  }

  // Whether every goal of this domain has more constraints than the belief. A request then gets all in one turn.
  bool lacks_constraints() const {
    constexpr PerDomain<std::size_t> min_constraint_counts{{1, 1, 3, 0, 2, 1, 4, 0}};
    const Value name = tracker_.get_value(domain_, Slot::name);
    if (name != literal::empty && name != literal::dontcare) return false;
    if (domain_ == Domain::train) {
      return is_empty(Slot::day) || is_empty(Slot::departure) || is_empty(Slot::destination) ||
             (is_empty(Slot::leave_at) && is_empty(Slot::arrive_by));
    }
    return tracker_.get_constraints(domain_).size() < min_constraint_counts[domain_];
  }

  void request_empty_slots() {
    const bool has_constraint = !tracker_.get_constraints(domain_).empty();
    const bool has_time = !is_empty(Slot::leave_at) || !is_empty(Slot::arrive_by);
    for (const Slot slot : schema_.get_search_slots()) {
      const bool is_unlikely = (slot == Slot::name && has_constraint) || (ValueTable::is_time_bound(slot) && has_time);
      if (is_empty(slot) && !is_unlikely) add_action(Intent::request, slot);
    }
  }

  bool should_book() const {
    if (domain_ == Domain::taxi) return true;
    const std::span<const Slot> slots = schema_.get_booking_slots();
    const auto is_heard = [&](Slot slot) { return get_heard(Intent::inform, slot) >= heard_probability; };
    const auto is_known = [&](Slot slot) {
      return !is_empty(slot) && tracker_.get_value(domain_, slot) != literal::dontcare;
    };
    const auto known_count = std::ranges::count_if(slots, is_known);
    // The user corrects a booking's details, so one that is missing does not delay it.
    return 2 * known_count > std::ssize(slots) && (tracker_.is_booked(domain_) || std::ranges::any_of(slots, is_heard));
  }

  // The priority of informing `slot` now: as an answer, or under noise to let the user correct the belief.
  float get_inform_priority(Slot slot) const {
    const float request_probability = get_heard(Intent::request, slot);
    float priority = request_probability >= heard_probability ? 2 * request_probability : 0;
    if (!model_.rules.is_noisy) return priority;
    if (model_.user_tuples.find(Intent::request, domain_, slot) >= 0 && slot != Slot::ref && is_empty(slot)) {
      priority += lost_request_priority * (1 - get_inform_probability());
    }
    if (std::ranges::contains(schema_.get_search_slots(), slot)) {
      const float probability = tracker_.get_probability(domain_, slot);
      priority += is_empty(slot) ? empty_slot_priority + probability : 1 - probability;
    }
    // The user did not object to what it has just been told.
    return was_said(Intent::inform, slot) && request_probability < 0.5F ? priority * repetition_factor : priority;
  }

  // Offers or books the first match, and fills the turn with the most useful informs.
  void serve_user() {
    const bool is_booking = should_book() && add_action(Intent::book, Slot::none);
    if (!is_booking && schema_.entity_slot != Slot::none) add_action(Intent::inform, schema_.entity_slot);
    StaticVector<std::pair<float, Slot>, slot_count> candidates;
    for (std::size_t index = 1; index < slot_count; ++index) {
      const auto slot = static_cast<Slot>(index);
      if (const float priority = get_inform_priority(slot); priority > 0) candidates.emplace_back(priority, slot);
    }
    std::ranges::sort(candidates, std::greater());
    for (const auto& [priority, slot] : candidates) add_action(Intent::inform, slot);
  }

  const Model& model_;
  const Tracker& tracker_;
  Domain domain_;
  const DomainSchema& schema_;
  ActionList actions_;
};

}  // namespace

ActionList choose_strict_expert_actions(const Model& model, const Tracker& tracker) {
  return StrictExpert(model, tracker).choose_actions();
}

}  // namespace dialgym::multiwoz
