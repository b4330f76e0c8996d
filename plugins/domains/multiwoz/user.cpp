#include "multiwoz/user.hpp"

#include <algorithm>
#include <ranges>

namespace dialgym::multiwoz {

void User::reset(const Goal& goal, Draws& draws) {
  subgoals_.clear();
  for (const DomainGoal& domain_goal : goal) subgoals_.emplace_back(domain_goal, domain_goal.requests.get_slots());
  current_domain_.reset();
  agenda_.close();
  for (const Subgoal& subgoal : subgoals_ | std::views::reverse) {
    const Constraints constraints = subgoal.get_active_constraints().get_entries();
    std::array<std::uint8_t, max_constraints> indexes;
    for (const std::uint8_t index : draws.draw_permutation(std::span(indexes).first(constraints.size()))) {
      agenda_.insert({Intent::inform, subgoal.domain, constraints[index].slot, constraints[index].value}, draws);
    }
    agenda_.insert({Intent::inform, subgoal.domain, Slot::none, literal::none}, draws);
  }
}

void User::react(Items system_turn, Draws& draws) {
  Turn items;
  read_turn(system_turn, items);
  for (const Item& item : items) {
    if (find_domain_goal(subgoals_, item.domain) != nullptr) current_domain_ = item.domain;
  }
  if (!react_to_failures(items, draws)) return close();
  if (model_->rules.is_strict) {
    for (Subgoal& subgoal : subgoals_) {
      Turn domain_items;
      for (const Item& item : items) {
        if (item.domain == subgoal.domain) domain_items.push_back(item);
      }
      if (!domain_items.empty()) react_strictly(subgoal, domain_items, draws);
    }
  } else {
    for (Items remaining = items; !remaining.empty();) {
      const Items group = pop_group(remaining);
      if (Subgoal* subgoal = find_domain_goal(subgoals_, group.front().domain)) react_to_group(*subgoal, group, draws);
    }
  }
  react_to_offers(items, draws);
  push_next_subgoal(draws);
}

void User::make_reply(Draws& draws) {
  agenda_.pop_reply(draws, reply_);
  const Domain domain = reply_.front().domain;
  if (domain == Domain::general) return;
  if (domain != Domain::police && domain != Domain::hospital) current_domain_ = domain;
  Subgoal& subgoal = *find_domain_goal(subgoals_, domain);
  for (const Item& item : reply_) {
    (item.intent == Intent::request ? subgoal.asked_slots : subgoal.stated_slots).insert(item.slot);
  }
}

// Keeps the items that the user understands, in its own terms.
void User::read_turn(Items system_turn, Turn& items) const {
  bool needs_grouping = false;
  for (Item item : system_turn) {
    if (item.value == literal::empty) item.value = literal::none;
    if (item.slot == Slot::choice && item.value == literal::make_number(0)) {
      item = {Intent::nooffer, item.domain, Slot::none, literal::none};
      needs_grouping = true;
    }
    const bool is_flag = item.slot == Slot::parking || item.slot == Slot::internet;
    if (is_flag && item.value == literal::none) item.value = literal::yes;
    items.push_back(item);
  }
  if (needs_grouping) group_items(items);
  const auto is_unreadable = [&](const Item& item) {
    if (item.domain == Domain::general) return true;
    if (model_->rules.is_strict && is_booking_slot(item.domain, item.slot)) return false;
    return item.slot != Slot::none && !schemas[item.domain].readable_slots.contains(item.slot);
  };
  items.erase(std::ranges::remove_if(items, is_unreadable).begin(), items.end());
}

// Returns false if the user abandons the dialogue.
bool User::react_to_failures(Items items, Draws& draws) {
  while (!items.empty()) {
    const Item& item = pop_group(items).front();
    if (item.intent != Intent::nooffer && item.intent != Intent::nobook) continue;
    Subgoal* subgoal = find_domain_goal(subgoals_, item.domain);
    if (subgoal == nullptr) continue;
    if (item.intent == Intent::nobook) {
      if (!subgoal->booking.empty()) return false;
    } else if (!subgoal->failing_constraints.empty()) {
      for (const auto [slot, value] : subgoal->constraints) {
        if (value == subgoal->failing_constraints[slot]) continue;
        push_inform(*subgoal, slot, value, draws);
        subgoal->stated_slots.erase(slot);
      }
      subgoal->failing_constraints = {};
    } else if (!subgoal->requests.empty()) {
      return false;
    }
  }
  return true;
}

void User::react_to_group(Subgoal& subgoal, Items group, Draws& draws) {
  switch (group.front().intent) {
    case Intent::book:
      subgoal.is_booked = !subgoal.booking.empty();
      break;
    case Intent::inform:
    case Intent::recommend:
      for (const Item& item : group) react_to_inform(subgoal, item, draws);
      break;
    case Intent::request:
      for (const Item& item : group) react_to_request(subgoal, item.slot, draws);
      break;
    case Intent::select:
      react_to_select(subgoal, group, draws);
      break;
    default:
      break;
  }
}

void User::react_to_inform(Subgoal& subgoal, const Item& item, Draws& draws) {
  const Slot slot = item.slot;
  const SlotMap& constraints = subgoal.get_active_constraints();
  if (slot == Slot::choice) {
    if (item.value != literal::make_number(1)) push_inform(subgoal, slot, literal::any, draws);
  } else if (subgoal.requests.contains(slot)) {
    if (!agenda_.has_search_inform(subgoal.domain)) store_answer(subgoal, slot, literal::quote(item.value));
  } else if (constraints.contains(slot)) {
    if (model_->values.violates({slot, constraints[slot]}, item.value))
      push_inform(subgoal, slot, constraints[slot], draws);
  } else if (subgoal.booking.contains(slot) && item.value != subgoal.booking[slot]) {
    push_inform(subgoal, slot, subgoal.booking[slot], draws);
  }
}

void User::react_to_request(const Subgoal& subgoal, Slot slot, Draws& draws) {
  // Under the strict rules it answers dontcare, so that a value that was misheard can be cleared.
  if (subgoal.requests.contains(slot) && !model_->rules.is_strict) return;
  Value value = literal::dontcare;
  if (subgoal.get_active_constraints().contains(slot)) {
    value = subgoal.get_active_constraints()[slot];
  } else if (subgoal.booking.contains(slot)) {
    value = subgoal.booking[slot];
  } else if (subgoal.domain == Domain::taxi && (slot == Slot::departure || slot == Slot::destination)) {
    const Subgoal& stop = subgoals_[slot == Slot::departure ? 0 : 1];
    value = stop.constraints.contains(Slot::name) ? stop.constraints[Slot::name]
                                                  : literal::make_phrase(literal::Phrase::the_domain, stop.domain);
  }
  push_inform(subgoal, slot, value, draws);
}

void User::react_to_select(Subgoal& subgoal, Items group, Draws& draws) {
  const SlotMap& constraints = subgoal.get_active_constraints();
  if (const Slot slot = group.front().slot; constraints.contains(slot)) {
    push_inform(subgoal, slot, constraints[slot], draws);
  } else if (!agenda_.has_search_inform(subgoal.domain)) {
    const Item& chosen = group[draws.draw_index(group.size())];
    push_inform(subgoal, chosen.slot, chosen.value, draws);
    if (subgoal.requests.contains(chosen.slot)) store_answer(subgoal, chosen.slot, chosen.value);
  }
}

// A name settles a choice, and the user declines a booking that it does not need.
void User::react_to_offers(Items items, Draws& draws) {
  while (!items.empty()) {
    const Items group = pop_group(items);
    const Intent intent = group.front().intent;
    const Domain domain = group.front().domain;
    if (intent == Intent::inform || intent == Intent::recommend) {
      if (std::ranges::contains(group, Slot::name, &Item::slot)) agenda_.remove(Intent::inform, domain, Slot::choice);
    } else if ((intent == Intent::book || intent == Intent::offerbook || intent == Intent::nobook) && current_domain_) {
      const Subgoal& subgoal = *find_domain_goal(subgoals_, *current_domain_);
      const bool needs_booking =
          !subgoal.booking.empty() || (model_->rules.is_strict && subgoal.domain == Domain::taxi);
      if (!needs_booking) push_inform(subgoal, Slot::not_book, literal::none, draws);
    }
  }
}

void User::push_next_subgoal(Draws& draws) {
  const auto subgoal = std::ranges::find_if_not(subgoals_, &Subgoal::is_complete);
  if (subgoal == subgoals_.end()) return close();
  const Domain domain = subgoal->domain;
  if (agenda_.has_search_inform(domain)) return;
  if (subgoal->open_requests.empty()) {
    if (agenda_.has_booking_inform(domain)) return;
    for (const auto [slot, value] : subgoal->booking) push_inform(*subgoal, slot, value, draws);
  } else if (!agenda_.has_request(domain)) {
    for (const auto [slot, value] : subgoal->requests) {
      if (subgoal->open_requests.contains(slot))
        agenda_.push({Intent::request, domain, slot, literal::question}, draws);
    }
  }
}

void User::push_inform(const Subgoal& subgoal, Slot slot, Value value, Draws& draws) {
  agenda_.push({Intent::inform, subgoal.domain, slot, value}, draws);
}

void User::store_answer(Subgoal& subgoal, Slot slot, Value value) {
  agenda_.remove(Intent::request, subgoal.domain, slot);
  subgoal.requests.assign(slot, value);
  const bool stays_open = literal::is_open(value) && !model_->rules.is_strict;
  stays_open ? subgoal.open_requests.insert(slot) : subgoal.open_requests.erase(slot);
}

}  // namespace dialgym::multiwoz
