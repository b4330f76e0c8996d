#include "slot_filling/tracker.hpp"

#include <algorithm>
#include <limits>

namespace dialgym::slot_filling {

using enum ActType;

Tracker::Tracker(const Domain& domain) : domain_(&domain), search_(domain.database) { reset(); }

void Tracker::reset() {
  slots_.clear();
  for (const SlotId slot : domain_->belief_order) slots_.push_back({SlotBelief(domain_->metadata[slot])});
  entries_.reset();
  methods_ = {};
  methods_[std::to_underlying(Method::none)] = 1;
  discourse_ = {};
  requested_.assign(domain_->metadata.size(), 0);
  last_mention_ = VenueMention::nothing;
  last_venue_ = no_value;
  venues_since_none_.reset();
  accepted_set_ = 0;
  accepted_.clear();
  search_.update({});
}

void Tracker::update(const Act& system, std::span<const Hypothesis> nbest) {
  static constexpr auto discourse_by_type = [] {
    std::array<Discourse, type_names.size()> table{};
    table.fill(Discourse::none);
    table[std::to_underlying(repeat)] = Discourse::repeat;
    table[std::to_underlying(thankyou)] = Discourse::thankyou;
    table[std::to_underlying(ack)] = Discourse::ack;
    table[std::to_underlying(hello)] = Discourse::hello;
    table[std::to_underlying(bye)] = Discourse::bye;
    return table;
  }();

  track_system_act(system);
  std::array<double, 6> method_scores{};
  discourse_ = {};
  for (const auto& [act, score] : nbest) {
    method_scores[std::to_underlying(track_hypothesis(system, act, score))] += score;
    discourse_[std::to_underlying(discourse_by_type[std::to_underlying(act.type)])] += score;
  }
  update_methods(method_scores);

  const SlotSet changed = std::exchange(pending_slots_, 0);
  for (SlotSet remaining = changed; remaining != 0;) apply_evidence(pop_first_slot(remaining));
  update_search(changed & domain_->database.constraint_slots());
}

void Tracker::set_slot(SlotId slot, std::span<const float> listed, float unmentioned, float dontcare_probability) {
  const SlotMetadata& metadata = domain_->metadata[slot];
  SlotBelief belief(metadata);
  belief.add_value(dontcare, dontcare_probability, metadata);
  // Most blocks have no value that can be among the two most probable, which one vectorized test shows.
  constexpr std::size_t block_size = 16;
  constexpr float min_probability = std::numeric_limits<float>::denorm_min();
  for (std::size_t begin = 0; begin < listed.size(); begin += block_size) {
    const std::size_t end = std::min(begin + block_size, listed.size());
    const float threshold = std::max(static_cast<float>(belief.second().probability), min_probability);
    int candidate_count = end - begin == block_size ? 0 : 1;
    if (candidate_count == 0) {
#pragma GCC unroll 1
      for (const float probability : listed.subspan(begin).first<block_size>()) {
        candidate_count += probability >= threshold ? 1 : 0;
      }
    }
    for (std::size_t index = begin; candidate_count > 0 && index < end; ++index) {
      if (listed[index] >= threshold) belief.add_value(static_cast<Value>(index + 1), listed[index], metadata);
    }
  }
  belief.finish(unmentioned, metadata);
  get_state(slot).belief = belief;
}

void Tracker::finish_assignment(const Tracker& source) {
  last_mention_ = source.last_mention_;
  last_venue_ = source.last_venue_;
  venues_since_none_ = source.venues_since_none_;
  update_search(domain_->database.constraint_slots());
}

void Tracker::track_system_act(const Act& system) {
  const VenueMention mention(system, domain_->vocabulary.name_slot);
  last_mention_ = mention.kind;
  if (mention.informs_none()) venues_since_none_.clear();
  if (mention.kind != VenueMention::venue) return;
  last_venue_ = mention.name;
  if (!std::ranges::contains(venues_since_none_, mention.name)) venues_since_none_.push_back(mention.name);
  for (const Item item : system.items) {
    if (item.slot < max_slots && item.slot != domain_->vocabulary.name_slot) requested_[item.slot] = 0;
  }
}

// Adds one hypothesis's evidence, and returns its method.
Method Tracker::track_hypothesis(const Act& system, const Act& act, double score) {
  Method method = Method::none;
  if (!act.items.empty()) {
    method = track_items(system, act, score);
  } else if ((act.type == affirm || act.type == negate) && !system.items.empty()) {
    Item implied = system.items.front();
    if (system.type == request && implied.slot < max_slots) {
      implied.value = act.type == affirm ? domain_->metadata[implied.slot].yes : domain_->metadata[implied.slot].no;
    } else if (system.type != confirm || act.type != affirm) {
      implied.value = no_value;
    }
    if (implied.has_value() && domain_->is_informable(implied.slot)) {
      add_evidence(implied, score);
      method = implied.slot == domain_->vocabulary.name_slot ? Method::byname : Method::byconstraints;
    }
  }
  if (act.type == reqalts) return Method::byalternatives;
  return act.type == bye ? Method::finished : method;
}

Method Tracker::track_items(const Act& system, const Act& act, double score) {
  const auto& items = act.items;
  const ActType type = act.type;
  // An item with a value counts at its first occurrence only, and only if it has an informable slot or none.
  const auto is_counted = [&](std::size_t index) {
    const Item item = items[index];
    return item.has_value() && !item.negated && (item.slot == no_slot || domain_->is_informable(item.slot)) &&
           !std::ranges::contains(items.data(), items.data() + index, item);
  };
  bool informs = false;
  bool requests = false;
  SlotSet informed = 0;
  const auto track_inform = [&](Item item) {
    informs = true;
    if (item.slot == no_slot && system.type == request && !system.items.empty()) item.slot = system.items.front().slot;
    if (!domain_->is_informable(item.slot) || (informed & slot_bit(item.slot)) != 0) return;
    informed |= slot_bit(item.slot);
    add_evidence(item, score);
  };

  if (type == deny) {
    // Only deny(s=a, s=b) is evidence, for b. It never lowers the belief in a directly.
    boost::container::static_vector<Item, 3> remaining;
    for (std::size_t index = 0; index < items.size() && remaining.size() < 3; ++index) {
      if (!items[index].has_value() || is_counted(index)) remaining.push_back(items[index]);
    }
    const auto concrete = [](Item item) { return item.has_value() && item.value != dontcare; };
    if (remaining.size() == 2 && remaining[0].slot == remaining[1].slot && concrete(remaining[0]) &&
        concrete(remaining[1]))
      track_inform(remaining[1]);
  } else if (type == inform || type == affirm || type == negate || type == reqalts || type == hello ||
             type == request || type == confirm) {
    // Backwards, since a slot's last value wins.
    for (std::size_t index = items.size(); index-- > 0;) {
      const Item item = items[index];
      const bool is_request = type == confirm ? is_counted(index) : type == request && !item.has_value();
      if (is_request && item.slot < max_slots) {
        requests = true;
        add_request(item.slot, score);
      } else if (type != confirm && is_counted(index)) {
        track_inform(item);
      }
    }
  }

  const bool by_name = (informed & slot_bit(domain_->vocabulary.name_slot)) != 0;
  if (type == affirm && system.type == confirm && !system.items.empty()) {
    const Item confirmed = system.items.front();
    if (confirmed.has_value() && domain_->is_informable(confirmed.slot) && (informed & slot_bit(confirmed.slot)) == 0) {
      add_evidence(confirmed, score);
    }
  }
  if (informs) return by_name ? Method::byname : Method::byconstraints;
  return requests ? Method::byname : Method::none;
}

void Tracker::add_evidence(Item item, double score) {
  pending_slots_ |= slot_bit(item.slot);
  SlotState& state = get_state(item.slot);
  state.evidence += score;
  std::uint32_t* link = &state.first_entry;
  for (; *link != no_entry; link = &entries_[*link].next) {
    if (entries_[*link].value != item.value) continue;
    entries_[*link].evidence += score;
    return;
  }
  *link = static_cast<std::uint32_t>(entries_.size());
  entries_.push_back({0, score, no_entry, item.value, item.slot});
}

void Tracker::apply_evidence(SlotId slot) {
  const SlotMetadata& metadata = domain_->metadata[slot];
  SlotState& state = get_state(slot);
  const double retained = std::max(0.0, 1 - std::exchange(state.evidence, 0));
  SlotBelief belief(metadata);
  double sum = 0;
  for (std::uint32_t* link = &state.first_entry; *link != no_entry;) {
    Entry& entry = entries_[*link];
    entry.probability = (retained * entry.probability) + std::exchange(entry.evidence, 0);
    if (entry.probability == 0 && retained == 0) {
      *link = entry.next;
      continue;
    }
    sum += entry.probability;
    belief.add_value(entry.value, entry.probability, metadata);
    link = &entry.next;
  }
  if (sum > 1) [[unlikely]] {
    belief = SlotBelief(metadata);
    for (std::uint32_t index = state.first_entry; index != no_entry; index = entries_[index].next) {
      belief.add_value(entries_[index].value, entries_[index].probability /= sum, metadata);
    }
  }
  belief.finish(std::max(0.0, 1 - sum), metadata);
  state.belief = belief;
}

void Tracker::add_request(SlotId slot, double score) { requested_[slot] = std::min(1.0, requested_[slot] + score); }

// As in PyDial, the belief in none decays only through normalization.
void Tracker::update_methods(const std::array<double, 6>& scores) {
  static_assert(std::to_underlying(Method::none) == 0);
  double sum = methods_[0];
  for (std::size_t method = 1; method < methods_.size(); ++method) {
    methods_[method] = (scores[0] * methods_[method]) + scores[method];
    sum += methods_[method];
  }
  sum = std::max(sum, 1.0);
  for (double& belief : methods_) belief /= sum;
}

void Tracker::update_search(SlotSet changed) {
  const SlotSet before = accepted_set_;
  for (SlotSet remaining = changed; remaining != 0;) {
    const SlotId slot = pop_first_slot(remaining);
    const Belief top = get_state(slot).belief.top();
    const SlotSet is_accepted =
        SlotSet{top.value != none} & SlotSet{top.probability > domain_->metadata[slot].acceptance_threshold};
    accepted_set_ = (accepted_set_ & ~slot_bit(slot)) | (is_accepted << slot);
  }
  if (accepted_set_ != before) {
    Slots alphabetical;
    for (const SlotId slot : domain_->constraint_slots) {
      if ((accepted_set_ & slot_bit(slot)) != 0) alphabetical.push_back(slot);
    }
    accepted_.clear();
    for (const SlotId slot : domain_->sort_in_hash_order(alphabetical)) accepted_.push_back(slot);
  } else if ((changed & accepted_set_) == 0) {
    return;
  }

  // A stable insertion sort by descending belief.
  std::array<double, max_constraint_slots> beliefs;
  Constraints sorted;
  for (const SlotId accepted_slot : accepted_) {
    const Belief top = slot(accepted_slot).top();
    std::size_t index = sorted.size();
    sorted.emplace_back();
    for (; index > 0 && beliefs[index - 1] < top.probability; --index) {
      beliefs[index] = beliefs[index - 1];
      sorted[index] = sorted[index - 1];
    }
    beliefs[index] = top.probability;
    sorted[index] = {accepted_slot, top.value};
  }
  search_.update({sorted.data(), sorted.size()});
}

}  // namespace dialgym::slot_filling
