#include "slot_filling/system.hpp"

#include <algorithm>
#include <stdexcept>

namespace dialgym::slot_filling {

System::System(const Domain& domain) : domain_(&domain), tracker_(domain) {}

void System::reset(std::uint64_t seed) {
  tracker_.reset();
  random_ = Random(seed);
  mode_ = Method::byconstraints;
  was_alternative_pending_ = is_alternative_requested_ = has_offered_alternative_ = false;
}

void System::track_turn(const Act& system, std::span<const Hypothesis> nbest, const Act* true_act) {
  begin_turn();
  tracker_.update(system, nbest);
  if (true_act != nullptr) {
    const Hypothesis certain{*true_act};
    tracker_.update(system, {&certain, 1});
  }
  update_mode();
}

void System::begin_turn() {
  was_alternative_pending_ = is_alternative_pending();
  is_alternative_requested_ = has_offered_alternative_ = false;
}

void System::set_belief(const TaskLayout& layout, const Tracker& source, std::span<float> observation) {
  layout.read_belief(observation, tracker_);
  tracker_.finish_assignment(source);
  layout.write_features(tracker_, observation);
  update_mode();
}

void System::update_mode() {
  mode_ = find_mode(ActSource::summary_action);
  is_alternative_requested_ = mode_ == Method::byalternatives && !is_acknowledgement();
}

// The most probable method. For the expert, it must be more probable than none; for the mask, above 0.
Method System::find_mode(ActSource source) const {
  Method top = Method::byconstraints;
  double belief = source == ActSource::expert ? tracker_.method(Method::none) : 0;
  for (const Method method : {Method::byname, Method::byalternatives, Method::finished, Method::byconstraints}) {
    top = tracker_.method(method) > belief ? method : top;
    belief = std::max(belief, tracker_.method(method));
  }
  return top == Method::finished && belief <= 0.5 ? Method::byconstraints : top;
}

bool System::is_acknowledgement() const {
  return tracker_.discourse(Discourse::thankyou) > 0.5 || tracker_.discourse(Discourse::ack) > 0.5;
}

Slots System::get_requested_slots() const {
  Slots slots;
  for (const SlotId slot : domain_->response_order) {
    if (tracker_.requested()[slot] > 0.5) slots.push_back(slot);
  }
  return slots;
}

void System::write_mask(bool apply_mask, std::span<std::uint8_t> mask) const {
  const std::span<std::uint8_t, 7> last = mask.subspan(3 * domain_->constraint_slots.size()).first<7>();
  const auto allow = [=](auto... conditions) {
    return static_cast<std::uint8_t>((apply_mask ? 0 : 1) | (1 & ... & conditions));
  };
  const bool has_venue = tracker_.last_venue() != no_value;
  const bool has_enough_slots = tracker_.accepted_count() >= min_accepted_for_offer;
  const bool is_narrowed = !tracker_.search().result().discriminable;
  const bool has_name = tracker_.slot(domain_->vocabulary.name_slot).top().value != none;
  last[0] = allow(mode_ == Method::byconstraints, has_enough_slots || is_narrowed);  // inform
  last[1] = allow(mode_ == Method::byname, has_venue || has_name);                   // inform_byname
  last[2] = allow(is_alternative_pending(), has_venue);                              // inform_alternatives
  last[3] = allow(mode_ == Method::finished);                                        // bye
  last[4] = 0;                                                                       // repeat
  last[5] = allow(has_venue);                                                        // reqmore
  last[6] = 0;                                                                       // restart

  for (std::uint8_t* out = mask.data(); const SlotId slot : domain_->constraint_slots) {
    const bool has_first = tracker_.slot(slot).first().probability > 0;
    const bool has_second = tracker_.slot(slot).second().probability > 0;
    *out++ = 1;                  // request
    *out++ = allow(has_first);   // confirm
    *out++ = allow(has_second);  // select
  }
}

void System::execute(SummaryAction action, Act& act) {
  const SlotId slot = action.slot;
  switch (action.kind) {
    case ActionKind::request:
      return act.set(ActType::request, Item(slot));
    case ActionKind::confirm:
      return act.set(ActType::confirm, Item(slot, tracker_.slot(slot).first().value));
    case ActionKind::select:
      return act.set(ActType::select, Item(slot, tracker_.slot(slot).first().value),
                     Item(slot, tracker_.slot(slot).second().value));
    case ActionKind::inform:
      return inform_by_constraints(act);
    case ActionKind::inform_byname:
      return inform_by_name(act);
    case ActionKind::inform_alternatives:
      has_offered_alternative_ = true;
      return inform_alternatives(ActSource::summary_action, act);
    case ActionKind::bye:
      return act.set(ActType::bye);
    case ActionKind::reqmore:
      return act.set(ActType::reqmore);
    default:
      throw std::invalid_argument("the actions repeat and restart are never allowed");
  }
}

SummaryAction System::find_nearest_action(const Act& act) const {
  if (act.type == ActType::request) return {ActionKind::request, act.items.front().slot};
  if (act.type == ActType::confirm) return {ActionKind::confirm, act.items.front().slot};
  if (act.type == ActType::select) return {ActionKind::select, act.items.front().slot};
  if (act.type != ActType::inform) return {act.type == ActType::bye ? ActionKind::bye : ActionKind::reqmore};

  const SlotId name = domain_->vocabulary.name_slot;
  const VenueMention mention(act, name);
  if (mention.kind == VenueMention::exhausted_list) return {ActionKind::inform_alternatives};
  const bool is_answer = std::ranges::any_of(act.items, [&](Item item) {
    return item.slot == name ? mention.kind == VenueMention::no_match && item.value != none
                             : !domain_->is_constraint(item.slot);
  });
  if (is_answer || (mode_ == Method::byname && mention.name != no_value)) return {ActionKind::inform_byname};
  const bool is_new = !std::ranges::contains(tracker_.venues_since_none(), mention.name);
  return {mode_ == Method::byalternatives && is_new ? ActionKind::inform_alternatives : ActionKind::inform};
}

// Of more slots than an act may state, a random subset is kept.
void System::limit_slot_count(Slots& slots) {
  if (slots.size() <= max_inform_slots) return;
  random_.shuffle(slots);
  slots.erase(slots.begin() + max_inform_slots, slots.end());
}

// The first matching row, or a random row if the search is unconstrained.
Row System::select_match(const Search& search) {
  if (search.is_unconstrained()) return static_cast<Row>(random_.below(domain_->database.size()));
  return search.first_row();
}

void System::inform_by_constraints(Act& act) {
  const Search& search = tracker_.search();
  if (search.result().count == 0) return inform_no_match(tracker_.accepted(), ActSource::summary_action, act);
  const Slots slots = domain_->sort_in_hash_order(tracker_.accepted());
  if (tracker_.last_venue() != no_value) {
    const std::span<const Row> rows = domain_->database.rows_with_name(tracker_.last_venue());
    if (search.is_unconstrained() && !rows.empty()) return offer_venue(rows[random_.below(rows.size())], slots, act);
    for (const Row row : rows) {
      if (search.matches(row)) return offer_venue(row, slots, act);
    }
  }
  offer_venue(select_match(search), slots, act);
}

void System::inform_by_name(Act& act) {
  const SlotId name = domain_->vocabulary.name_slot;
  Value target = tracker_.slot(name).top().value;
  if (target == dontcare) return inform_details(static_cast<Row>(random_.below(domain_->database.size())), act);
  if (target == none) target = tracker_.last_venue();
  if (target == no_value) target = domain_->names_with_rows[random_.below(domain_->names_with_rows.size())];
  const std::span<const Row> rows = domain_->database.rows_with_name(target);
  if (rows.empty()) return act.set(ActType::inform, Item(name, none), Item(name, target));
  // A user who asked for red must not hear that a black and red entity is black.
  const auto match = domain_->merges_rows
                         ? std::ranges::find_if(rows, [&](Row row) { return tracker_.search().matches(row); })
                         : rows.end();
  inform_details(match == rows.end() ? rows.front() : *match, act);
}

void System::inform_alternatives(ActSource source, Act& act) {
  const Database& database = domain_->database;
  const Search& search = tracker_.search();
  if (search.result().count == 0) return inform_no_match(tracker_.accepted(), source, act);
  Row row = 0;
  const auto is_new = [&](Row candidate) {
    row = candidate;
    return !std::ranges::contains(tracker_.venues_since_none(), database.cell(row, domain_->vocabulary.name_slot));
  };
  if (!search.any_row(is_new)) return inform_exhausted_list(act);
  if (search.is_unconstrained()) {
    while (!is_new(select_match(search))) {
    }
  }
  offer_venue(row, tracker_.accepted(), act);
}

void System::offer_venue(Row row, Slots slots, Act& act) {
  limit_slot_count(slots);
  slots.insert(slots.begin(), domain_->vocabulary.name_slot);
  act.set(ActType::inform);
  for (const SlotId slot : domain_->sort_in_hash_order(slots)) {
    const Value value = domain_->database.cell(row, slot);
    if (value != domain_->metadata[slot].not_available) act.items.emplace_back(slot, value);
  }
}

void System::inform_details(Row row, Act& act) {
  const SlotId name = domain_->vocabulary.name_slot;
  Slots slots = get_requested_slots();
  limit_slot_count(slots);
  if (slots.empty()) {
    const std::size_t sampled = random_.below(domain_->vocabulary.slots.size() - 1);
    slots.push_back(static_cast<SlotId>(sampled + (sampled >= name ? 1 : 0)));
  }
  act.set(ActType::inform, Item(name, domain_->database.cell(row, name)));
  for (const SlotId slot : slots) {
    if (slot != name) act.items.emplace_back(slot, domain_->database.cell(row, slot));
  }
}

void System::inform_no_match(const Slots& slots, ActSource source, Act& act) const {
  Slots concrete = source == ActSource::expert ? slots : domain_->sort_in_hash_order(slots);
  boost::container::erase_if(concrete, [&](SlotId slot) { return accepted_value(slot) == dontcare; });
  if (source == ActSource::expert) concrete = domain_->sort_in_hash_order(concrete);
  act.set(ActType::inform, Item(domain_->vocabulary.name_slot, none));
  for (const SlotId slot : domain_->sort_in_hash_order(concrete)) act.items.emplace_back(slot, accepted_value(slot));
}

void System::inform_exhausted_list(Act& act) {
  const SlotId name = domain_->vocabulary.name_slot;
  act.set(ActType::inform, Item(name, none));
  tracker_.search().any_row([&](Row row) {
    act.items.emplace_back(name, domain_->database.cell(row, name), true);
    return false;
  });
  if (tracker_.search().is_unconstrained()) random_.shuffle(act.items | std::views::drop(1));
  Slots slots = tracker_.accepted();
  limit_slot_count(slots);
  for (const SlotId slot : domain_->sort_in_hash_order(slots)) act.items.emplace_back(slot, accepted_value(slot));
}

}  // namespace dialgym::slot_filling
