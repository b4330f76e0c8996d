// The user's turn, and its handlers for all system acts but inform.
#include "slot_filling/user.hpp"

#include <algorithm>

namespace dialgym::slot_filling {

using enum ActType;

namespace {

constexpr Item type_item(type_slot, 1);

}  // namespace

UserModelParameters UserModelParameters::sample(bool unfriendly, Random& random) {
  const auto uniform = [&](double low, double high) { return low + ((high - low) * random.uniform()); };
  return {
      .inform_combination = unfriendly ? uniform(0, 0.4) : uniform(0.2, 0.7),
      .affirm_combination = unfriendly ? uniform(0, 0.4) : uniform(0.2, 0.7),
      .greeting = unfriendly ? uniform(0.1, 0.4) : uniform(0.3, 0.7),
      .constraint_relax = unfriendly ? uniform(0.2, 0.5) : uniform(0.5, 0.8),
      .tell_about_change = unfriendly ? uniform(0.2, 0.4) : uniform(0.4, 0.6),
      .add_slot_to_request = uniform(0.2, 0.4),
      .no_after_reqmore = uniform(0.8, 0.9),
      .yes_after_reqmore = uniform(0.2, 0.3),
      .deal_with_pending = uniform(0.4, 0.6),
      .no_slot_with_dontcare = uniform(0.7, 0.9),
      .add_venue_name_to_request = uniform(0.01, 0.2),
      .inform_to_confirm = uniform(0.01, 0.2),
      .affirm_with_agenda_item = uniform(0.01, 0.2),
      .overrule_correction = uniform(0.01, 0.2),
      .thank_ack_1 = uniform(0.01, 0.2),
      .thank_ack_2 = uniform(0.01, 0.2),
      .confirm_random_constraint = uniform(0.01, 0.3),
      .alternatives_after_venue_1 = uniform(0.01, 0.3),
      .alternatives_after_venue_2 = uniform(0.01, 0.3),
      .new_request_response_1 = uniform(0.1, 0.4),
      .new_request_response_2 = uniform(0.1, 0.4),
      .correcting_act_1 = uniform(0.3, 0.5),
      .correcting_act_2 = uniform(0.3, 0.5),
  };
}

User::User(const Domain& domain) : domain_(&domain), goal_(domain) {}

void User::reset(const GoalGenerator& goals, bool unfriendly, Random& random) {
  goals.sample(random, goal_);
  reset(goal_, UserModelParameters::sample(unfriendly, random));
}

void User::reset(const Goal& goal, const UserModelParameters& parameters) {
  goal_ = goal;
  parameters_ = parameters;
  initial_patience_ = goal.patience;
  status_ = Status::cooperative;
  has_received_offer_ = false;
  agenda_.reset();
  used_values_.reset();
  act_.items.reset();
  last_system_act_.items.reset();
  for (const Item item : goal.constraints() | std::views::reverse) agenda_.push_back({inform, item});
  agenda_.push_back({inform, type_item});
  used_values_.assign(goal.constraints());
  last_system_act_.set(null);
}

bool User::has_same_state(const User& other) const {
  return goal_ == other.goal_ && has_received_offer_ == other.has_received_offer_ && agenda_ == other.agenda_ &&
         used_values_ == other.used_values_ && last_system_act_ == other.last_system_act_;
}

User::Branch User::sample_branch(double first, double second, Random& random) {
  const double point = random.uniform();
  if (point < first) return Branch::first;
  return point < first + second ? Branch::second : Branch::neither;
}

void User::respond(const Act& system, Random& random, ClaimBasis basis) {
  if (system == last_system_act_ && --goal_.patience == 0) {
    status_ = Status::out_of_patience;
    act_.set(bye);
    return;
  }
  last_system_act_ = system;
  act_.set(null);
  switch (system.type) {
    case hello:
      if (random.chance(parameters_.greeting)) act_.set(hello);
      break;
    case request:
      handle_request(system.items.front().slot, random);
      break;
    case ActType::select: {
      const SlotId slot = system.items.front().slot;
      if (goal_.constraint_value(slot) == no_value) goal_.set_constraint(slot, dontcare);
      act_.set(inform, Item(slot, goal_.constraint_value(slot)));
      break;
    }
    case reqmore:
      handle_reqmore(random);
      break;
    case confirm:
      handle_confirm(system, random);
      break;
    case inform:
      handle_inform(system, basis, random);
      break;
    default:
      break;
  }
  finish_reply(system.type, random);
}

void User::handle_request(SlotId slot, Random& random) {
  if (offered_venue() != no_value && goal_.has_open_request()) {
    act_.set(request, Item(domain_->vocabulary.name_slot, offered_venue()), Item(goal_.open_requests().front()));
    return;
  }
  for (const auto [type, item] : agenda_) {
    if (type == inform && item.slot == slot) return act_.set(inform, item);  // finish_reply purges it from the agenda.
  }
  if (goal_.constraint_value(slot) != no_value) return act_.set(inform, Item(slot, goal_.constraint_value(slot)));

  const Branch branch = sample_branch(parameters_.new_request_response_1, parameters_.new_request_response_2, random);
  if (branch == Branch::first) {
    const Item constraint = goal_.constraints()[random.below(goal_.constraints().size())];
    return act_.set(inform, Item(constraint.slot, constraint.value));  // An exclusion too is stated with "=".
  }
  mark_used({slot, dontcare});
  if (branch == Branch::neither) goal_.set_constraint(slot, dontcare);
  act_.set(inform, Item(branch == Branch::second ? no_slot : slot, dontcare));
}

void User::handle_reqmore(Random& random) {
  if (!agenda_.empty() && agenda_.back().item.slot != type_slot) {
    if (agenda_.back().type == inform && random.chance(parameters_.affirm_with_agenda_item)) {
      agenda_.back().type = affirm;
    }
  } else if (!goal_.has_open_request()) {
    if (random.chance(parameters_.no_after_reqmore)) act_.set(negate);
  } else if (offered_venue() != no_value) {
    for (const SlotId slot : goal_.open_requests()) agenda_.push_back({request, slot});
  } else if (random.chance(parameters_.yes_after_reqmore)) {
    act_.set(affirm);
  } else if (goal_.excluded() != no_value) {
    act_.set(reqalts);
  } else {
    act_.set(inform, type_item);
    for (const Item item : goal_.constraints()) {
      if (item.value != dontcare) act_.items.push_back(item);
    }
  }
}

void User::handle_confirm(const Act& system, Random& random) {
  if (!check_consistency(system, VenueMention(system, domain_->vocabulary.name_slot), random)) return;
  const Item item = system.items.front();
  if (goal_.constraint_value(item.slot) == no_value && item.value != dontcare) {
    act_.set(negate, Item(item.slot, dontcare));
  } else if (!agenda_.empty() && agenda_.back().type == inform && random.chance(parameters_.affirm_combination)) {
    agenda_.back().type = affirm;
  } else {
    act_.set(affirm);
  }
}

void User::finish_reply(ActType system, Random& random) {
  if (act_.type == null) {
    if (agenda_.empty()) return act_.set(bye);
    act_.set(agenda_.back().type, agenda_.back().item);
    agenda_.pop_back();
  }
  const ActType type = act_.type;
  auto& items = act_.items;
  if (type == inform || type == confirm || type == affirm || type == negate) {
    for (const Item item : items) purge_agenda(item.slot);
  }

  if (system != reqmore) {
    if ((system == request || system == ActType::select) && type == inform && items.front().value == dontcare &&
        random.chance(parameters_.no_slot_with_dontcare)) {
      items.front().slot = no_slot;
    }
    if (type == request && items.size() == 1 && offered_venue() != no_value &&
        random.chance(parameters_.add_venue_name_to_request)) {
      items.emplace_back(domain_->vocabulary.name_slot, offered_venue());
    }
    if (type == inform || type == negate || type == affirm || type == hello) {
      while (!agenda_.empty() && agenda_.back().type == inform && random.chance(parameters_.inform_combination)) {
        items.push_back(agenda_.back().item);
        agenda_.pop_back();
      }
    }
  }

  // As in PyDial, the value of `near` goes to the first item, whatever its slot.
  const SlotId near = domain_->near;
  if (type == request && near != no_slot && goal_.has_concrete_value(near) &&
      std::ranges::contains(items, near, &Item::slot)) {
    act_.type = confirm;
    items.front().value = domain_->metadata[items.front().slot].near_values[goal_.constraint_value(near)];
  }
}

void User::purge_agenda(SlotId slot) {
  const auto is_purged = [&](AgendaItem act) { return act.item.slot == slot && act.type != request; };
  agenda_.erase(std::remove_if(agenda_.begin(), agenda_.end(), is_purged), agenda_.end());
}

void User::mark_used(Item item) {
  if (!std::ranges::contains(used_values_, item)) used_values_.push_back(item);
}

}  // namespace dialgym::slot_filling
