// PyDial's handcrafted policy. It makes full acts, and ignores the mask.
#include <algorithm>
#include <optional>

#include "slot_filling/system.hpp"

namespace dialgym::slot_filling {
namespace {

constexpr double confidence_threshold = 0.8;
// PyDial considers at most this many accepted slots, and then searches on one fewer.
constexpr std::size_t max_considered_slots = 10;

}  // namespace

SummaryAction System::execute_expert(Act& act) {
  const auto execute_action = [&](ActionKind kind, SlotId slot = no_slot) {
    execute({kind, slot}, act);
    return SummaryAction{kind, slot};
  };
  const Method mode = find_mode(ActSource::expert);
  const std::size_t accepted = tracker_.accepted_count();

  if (mode == Method::byconstraints && accepted >= min_accepted_for_offer) return search_and_offer(mode, act);
  if (mode == Method::byalternatives) {
    inform_alternatives(ActSource::expert, act);
    return {ActionKind::inform_alternatives};
  }
  if (mode == Method::finished) return execute_action(ActionKind::bye);
  if (mode == Method::byname) {
    if (answer_requests(act)) return {ActionKind::inform_byname};
  } else if (is_acknowledgement() && tracker_.last_venue() != no_value) {
    return execute_action(ActionKind::reqmore);
  }

  for (const SlotId slot : domain_->constraint_slots) {
    const double first = tracker_.slot(slot).first().probability;
    if (first <= 0.3 || first >= confidence_threshold) continue;
    const bool is_ambiguous = first <= 0.6 && first - tracker_.slot(slot).second().probability < 0.2;
    return execute_action(is_ambiguous ? ActionKind::select : ActionKind::confirm, slot);
  }

  const bool all_accepted = accepted == domain_->constraint_slots.size() && accepted < max_considered_slots;
  if (all_accepted || !tracker_.search().result(max_considered_slots).discriminable) {
    if (!tracker_.offer_happened() || get_requested_slots().empty()) return search_and_offer(mode, act);
    if (answer_requests(act)) return {ActionKind::inform_byname};
  }

  for (const SlotId slot : domain_->constraint_slots) {
    if (tracker_.slot(slot).first().probability < confidence_threshold) {
      return execute_action(ActionKind::request, slot);
    }
  }
  return execute_action(ActionKind::reqmore);
}

SummaryAction System::search_and_offer(Method mode, Act& act) {
  Slots slots = tracker_.accepted();
  const Search* search = &tracker_.search();
  std::optional<Search> truncated_search;
  if (mode == Method::byname && slots.size() >= max_considered_slots) {
    slots.erase(slots.begin() + max_considered_slots - 1, slots.end());
    Constraints constraints;
    for (const SlotId slot : slots) constraints.emplace_back(slot, accepted_value(slot));
    truncated_search.emplace(domain_->database).update({constraints.data(), constraints.size()});
    search = &*truncated_search;
  }
  if (search->result().count == 0) {
    inform_no_match(slots, ActSource::expert, act);
  } else {
    offer_venue(select_match(*search), slots, act);
  }
  return {ActionKind::inform};
}

// Returns false if no venue is known.
bool System::answer_requests(Act& act) {
  const Belief name = tracker_.slot(domain_->vocabulary.name_slot).top();
  const bool named = name.value != none && name.value != dontcare && name.probability >= confidence_threshold;
  const Value target = named ? name.value : tracker_.last_venue();
  if (target == no_value || domain_->database.rows_with_name(target).empty()) return false;
  inform_details(domain_->database.rows_with_name(target).front(), act);
  return true;
}

}  // namespace dialgym::slot_filling
