// The user's handling of system informs: the consistency check, accepting an offer, and goal changes.
#include <algorithm>
#include <utility>

#include "slot_filling/user.hpp"

namespace dialgym::slot_filling {

using enum ActType;

namespace {

// A random item that satisfies `predicate`, or an item with no slot if none does.
Item sample_item(const auto& items, auto predicate, Random& random) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(items, predicate));
  std::size_t skipped = count == 0 ? 0 : random.below(count);
  for (const Item item : items) {
    if (predicate(item) && skipped-- == 0) return item;
  }
  return {};
}

// An exclusion too is queried with "=".
Item sample_query(const Constraints& unmentioned, Random& random) {
  const Item item = unmentioned[random.below(unmentioned.size())];
  return {item.slot, item.value};
}

}  // namespace

void User::handle_inform(const Act& system, ClaimBasis basis, Random& random) {
  const SlotId name = domain_->vocabulary.name_slot;
  const VenueMention mention(system, name);
  if (mention.name != no_value && mention.name != offered_venue()) goal_.reopen_requests();
  if (!check_consistency(system, mention, random) || try_reject_claim(system, basis)) return;
  if (mention.kind == VenueMention::no_match) return change_goal(system, mention, random);
  if (!std::exchange(has_received_offer_, true) && try_reject_offer(system, mention, random)) return;

  Value pick = no_value;
  if (mention.kind == VenueMention::venue) {
    goal_.set_constraint(name, mention.name);
  } else {
    pick = pick_listed_venue(system, random);
  }
  for (const Item item : system.items) {
    if (!item.negated && goal_.has_request(item.slot)) goal_.fill_request(item.slot, item.value);
  }
  if (pick != no_value) goal_.fill_request(name, pick);
  respond_to_offer(pick, random);
}

// The user accepts a name=none that no summary action would make only if it is true of the user's own constraints.
bool User::try_reject_claim(const Act& system, ClaimBasis basis) {
  if (basis == ClaimBasis::tracker) return false;
  for (const Item item : system.items) {
    if (domain_->is_constraint(item.slot) && item.value != dontcare && !goal_.has_concrete_value(item.slot)) {
      act_.set(negate, Item(item.slot, dontcare));
      return true;
    }
  }
  if (basis == ClaimBasis::database) return false;
  act_.set(reqalts);
  return true;
}

bool User::check_consistency(const Act& system, VenueMention mention, Random& random) {
  const SlotId name = domain_->vocabulary.name_slot;
  if (mention.informs_none() && goal_.constraint_value(name) != no_value) goal_.exclude_venue(no_value);
  const bool detailed =
      std::ranges::any_of(system.items, [&](Item item) { return !domain_->is_informable(item.slot); });
  const bool checks_name = detailed && (goal_.constraint_value(name) != no_value || goal_.excluded() != no_value);
  const bool has_unmentioned =
      mention.kind == VenueMention::venue && !find_unmentioned_constraints(system, mention).empty();

  bool queried = false;
  for (const Item item : system.items) {
    if (has_conflict(item, mention, detailed)) {
      correct_conflict(item, find_unmentioned_constraints(system, mention), random);
      return false;
    }
    const bool eligible = item.slot == name ? checks_name : domain_->is_constraint(item.slot);
    if (!queried && has_unmentioned && eligible && random.chance(parameters_.confirm_random_constraint)) {
      agenda_.push_back({confirm, sample_query(find_unmentioned_constraints(system, mention), random)});
      queried = true;
    }
  }
  if (!queried) return true;
  // As in PyDial, every item now counts as a request, asked for or not.
  for (const Item item : system.items) goal_.fill_request(item.slot, item.value);
  return false;
}

bool User::has_conflict(Item item, VenueMention mention, bool detailed) const {
  const bool differs = goal_.has_concrete_value(item.slot) && item.value != goal_.constraint_value(item.slot);
  if (item.slot != domain_->vocabulary.name_slot) return differs;
  if (mention.kind != VenueMention::venue) return false;
  if (goal_.constraint_value(item.slot) == no_value) return item.value == goal_.excluded();
  return differs && (detailed || goal_.excluded() != no_value);
}

Constraints User::find_unmentioned_constraints(const Act& system, VenueMention mention) const {
  Constraints remaining;
  if (mention.informs_none()) return remaining;
  const SlotId name = domain_->vocabulary.name_slot;
  const bool is_name_mentioned =
      mention.kind == VenueMention::venue && (mention.name == goal_.constraint_value(name) ||
                                              (goal_.excluded() != no_value && mention.name != goal_.excluded()));
  for (const Item item : goal_.constraints()) {
    const bool mentioned = item.slot == name ? is_name_mentioned : std::ranges::contains(system.items, item);
    if (item.value != dontcare && !mentioned) remaining.push_back(item);
  }
  return remaining;
}

void User::correct_conflict(Item item, const Constraints& unmentioned, Random& random) {
  const double impatience = 1 - (static_cast<double>(goal_.patience) / initial_patience_);
  if (random.chance(impatience * impatience)) {
    status_ = Status::gave_up;
    agenda_.clear();
    return;
  }
  goal_.reopen_requests();
  if (!unmentioned.empty() && random.chance(parameters_.overrule_correction)) {
    return act_.set(confirm, sample_query(unmentioned, random));
  }
  if (item.slot == domain_->vocabulary.name_slot && goal_.excluded() != no_value) return act_.set(reqalts);

  const Item expected(item.slot, goal_.constraint_value(item.slot));
  switch (sample_branch(parameters_.correcting_act_1, parameters_.correcting_act_2, random)) {
    case Branch::first:
      return act_.set(negate, expected);
    case Branch::second:
      return act_.set(deny, item, expected);
    case Branch::neither:
      return act_.set(inform, expected);
  }
}

bool User::try_reject_offer(const Act& system, VenueMention mention, Random& random) {
  const Branch branch =
      sample_branch(parameters_.alternatives_after_venue_1, parameters_.alternatives_after_venue_2, random);
  if (branch == Branch::first) {
    if (mention.kind == VenueMention::venue) goal_.exclude_venue(mention.name);
    act_.set(reqalts);
  }
  if (branch == Branch::second) change_goal(system, mention, random);
  return branch != Branch::neither;
}

// Accepts a venue of an exhausted list, and sets the constraints that the list omits to dontcare.
Value User::pick_listed_venue(const Act& list, Random& random) {
  const auto acceptable = [&](Item item) {
    return item.negated && item.value != goal_.excluded() &&
           (!goal_.has_concrete_value(item.slot) || item.value == goal_.constraint_value(item.slot));
  };
  if (std::ranges::none_of(list.items, acceptable)) goal_.drop_name_constraints();
  const Value pick = sample_item(list.items, acceptable, random).value;

  for (const Constraints before(goal_.constraints().begin(), goal_.constraints().end()); const Item item : before) {
    if (std::ranges::contains(list.items, item.slot, &Item::slot)) continue;
    goal_.set_constraint(item.slot, dontcare);
    purge_agenda(item.slot);
  }
  return pick;
}

void User::respond_to_offer(Value pick, Random& random) {
  if (random.chance(parameters_.inform_to_confirm)) {
    for (auto& [type, item] : agenda_) {
      if (type == inform && item.value != dontcare) type = confirm;
    }
  }
  if (const Branch thanks = sample_branch(parameters_.thank_ack_1, parameters_.thank_ack_2, random);
      thanks != Branch::neither) {
    return act_.set(thanks == Branch::first ? thankyou : ack);
  }
  if (!agenda_.empty() && random.chance(parameters_.deal_with_pending)) return;
  if (!goal_.has_open_request()) return;

  act_.set(request);
  if (pick != no_value) act_.items.emplace_back(domain_->vocabulary.name_slot, pick);
  const Slots open = goal_.open_requests();
  for (std::size_t index = 0; index < open.size() && (index == 0 || random.chance(parameters_.add_slot_to_request));
       ++index) {
    act_.items.emplace_back(open[index]);
  }
}

void User::change_goal(const Act& system, VenueMention mention, Random& random) {
  const auto concrete = [&](Item item) { return domain_->is_constraint(item.slot) && item.value != dontcare; };
  SlotId slot = sample_item(system.items, concrete, random).slot;
  if (slot == no_slot) slot = goal_.constraints()[random.below(goal_.constraints().size())].slot;
  goal_.drop_name_constraints();

  Value value = dontcare;
  if (!random.chance(parameters_.constraint_relax)) {
    value = sample_unused_value(slot, random);
    mark_used({slot, value});
  }
  goal_.set_constraint(slot, value);

  if (mention.kind == VenueMention::no_match || random.chance(parameters_.tell_about_change)) {
    return act_.set(reqalts, Item(slot, value));
  }
  act_.set(reqalts);
  if (value != dontcare) {
    goal_.open_request(slot);
  } else if (mention.kind == VenueMention::venue) {
    goal_.exclude_venue(mention.name);
  }
}

Value User::sample_unused_value(SlotId slot, Random& random) const {
  const std::size_t listed = domain_->vocabulary.slots[slot].listed_count();
  const auto used =
      std::ranges::count_if(used_values_, [&](Item item) { return item.slot == slot && item.value != dontcare; });
  if (std::cmp_equal(used, listed) || !std::ranges::contains(used_values_, slot, &Item::slot)) return dontcare;
  while (true) {
    const auto value = static_cast<Value>(1 + random.below(listed));
    if (!std::ranges::contains(used_values_, Item(slot, value))) return value;
  }
}

}  // namespace dialgym::slot_filling
