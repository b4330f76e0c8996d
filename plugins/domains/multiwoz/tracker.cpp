#include "multiwoz/tracker.hpp"

#include <algorithm>

namespace dialgym::multiwoz {
namespace {

// database_order.size() for the taxi, which the state vector leaves out.
std::size_t get_database_position(Domain domain) {
  return static_cast<std::size_t>(std::ranges::find(database_order, domain) - database_order.begin());
}

std::size_t get_match_bin(Domain domain, std::size_t count) {
  if (domain != Domain::train) return std::min(count, match_bin_count - 1);
  std::size_t bin = 0;
  for (const std::size_t bound : {0UZ, 2UZ, 5UZ, 10UZ, 40UZ}) bin += count > bound ? 1 : 0;
  return bin;
}

}  // namespace

Tracker::Tracker(const Model& model) : model_(&model) {
  for (std::uint8_t index = 0; index < system_tuple_count; ++index) {
    auto& [first, end] = tuple_ranges_[model.system_tuples[index].domain];
    if (end == 0) first = index;
    end = index + 1;
  }
  mask_.fill(1);
  for (std::uint16_t entry = first_belief_entry; const Domain domain : task_domains) {
    for (const Slot slot : schemas[domain].belief_slots) entries_[domain][slot] = entry++;
    update_matches(domain);
  }
}

void Tracker::track_system_turn(Items turn) {
  const auto entries = std::span(state_).subspan<first_system_entry, system_tuple_count>();
  std::ranges::fill(entries, 0.0F);
  model_->system_tuples.vectorize(turn, entries);
  for (const Item& item : turn) {
    if (item.intent != Intent::book) continue;
    is_booked_[item.domain] = true;
    if (item.domain != Domain::taxi) state_[first_booked_entry + get_database_position(item.domain)] = 1;
  }
}

void Tracker::track_user_turn(Items turn) {
  std::ranges::fill(get_user_entries(), 0.0F);
  model_->user_tuples.vectorize(turn, get_user_entries());
  const Domain domain = user_domain_ = turn.front().domain;
  bool has_changed = false;
  for (const Item& item : turn) {
    if (item.intent != Intent::inform || entries_[domain][item.slot] == 0) continue;
    const StoredValue value = model_->normalize_value(domain, item.slot, item.value);
    has_changed = has_changed || value != belief_[domain][item.slot];
    set_slot(domain, item.slot, value, value == literal::empty ? 0 : 1);
  }
  if (has_changed) update_matches(domain);
}

void Tracker::set_slot(Domain domain, Slot slot, StoredValue value, float probability) {
  belief_[domain][slot] = value;
  state_[entries_[domain][slot]] = probability;
}

void Tracker::update_matches(Domain domain) {
  constexpr std::size_t convlab_row_limit = 10;
  const std::size_t limit = model_->rules.is_strict || domain == Domain::hospital ? SIZE_MAX : convlab_row_limit;
  Matches& matches = matches_[domain];
  matches.count = model_->database[domain].find_rows(get_constraints(domain), matches.rows, limit);
  if (domain != Domain::taxi) {
    float* const bins = &state_[first_match_entry + (get_database_position(domain) * match_bin_count)];
    std::fill_n(bins, match_bin_count, 0.0F);
    bins[get_match_bin(domain, matches.count)] = 1;
  }
  const auto [first, end] = tuple_ranges_[domain];
  for (std::size_t index = first; index < end; ++index) mask_[index] = is_allowed(model_->system_tuples[index]) ? 1 : 0;
}

bool Tracker::is_allowed(const Tuple& tuple) const {
  const auto [intent, domain, slot, rank] = tuple;
  const std::size_t count = matches_[domain].count;
  switch (intent) {
    case Intent::inform: {
      const bool needs_value = is_booking_slot(domain, slot) || (domain == Domain::taxi && entries_[domain][slot] != 0);
      return rank <= count && (!needs_value || belief_[domain][slot] != literal::empty);
    }
    case Intent::select:
    case Intent::recommend:
      return rank <= count;
    case Intent::nooffer:
    case Intent::nobook:
      return count == 0 && slot == Slot::none;
    default:
      return true;
  }
}

float Tracker::get_user_probability(Intent intent, Domain domain, Slot slot) const {
  const std::int32_t index = model_->user_tuples.find(intent, domain, slot);
  return index < 0 ? 0 : state_[static_cast<std::size_t>(index)];
}

ConstraintList Tracker::get_constraints(Domain domain) const {
  ConstraintList constraints;
  for (const Slot slot : schemas[domain].get_search_slots()) {
    if (belief_[domain][slot] != literal::empty) constraints.push_back({slot, belief_[domain][slot]});
  }
  return constraints;
}

}  // namespace dialgym::multiwoz
