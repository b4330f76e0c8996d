#include "travel/goal.hpp"

#include <algorithm>
#include <charconv>

#include <dialgym/error.hpp>

#include "travel/corpus.hpp"
#include "travel/search.hpp"

namespace dialgym::travel {
namespace {

// Searches have no field for seat, stars or amenity, so these come from the last frame.
GoalConstraints get_frame_constraints(const RecordedDialogue& dialogue, const Database& database) {
  GoalConstraints constraints{};
  for (const auto& [key, text] : dialogue.last_frame) {
    const std::optional<SlotId> slot = find_slot_for_key(key);
    if (slot == slot::seat) {
      constraints[slot::seat] = database.vocabulary().slots[slot::seat].find(text).value_or(dontcare);
    } else if (slot == slot::stars) {
      double stars = -1;
      std::from_chars(text.data(), text.data() + text.size(), stars);
      constraints[slot::stars] = stars > 0 ? database.round_stars(stars) : dontcare;
    } else if (slot == slot::amenity && text == "true") {
      const Value amenity = database.vocabulary().slots[slot::amenity].find(key).value_or(dontcare);
      if (constraints[slot::amenity] == dontcare || (amenity != dontcare && amenity < constraints[slot::amenity])) {
        constraints[slot::amenity] = amenity;
      }
    }
  }
  return constraints;
}

std::array<bool, 2> find_detail_requests(const RecordedDialogue& dialogue) {
  std::array<bool, 2> requests_detail{};
  for (const RecordedTurn& turn : dialogue.turns) {
    for (const RecordedAct& act : turn.acts) {
      if (!turn.by_user || act.name != "request") continue;
      for (const std::string& key : act.keys) {
        if (const auto subtask = find_slot_for_key(key).and_then(get_slot_subtask)) requests_detail[*subtask] = true;
      }
    }
  }
  return requests_detail;
}

// Adds the constraints in order, skipping each that would leave no matching trip.
GoalConstraints drop_unsatisfiable(const GoalConstraints& recorded, const Database& database) {
  GoalConstraints constraints{};
  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    constraints[slot] = recorded[slot];
    if ((slot_bit(slot) & required_slots) == 0 && recorded[slot] != dontcare &&
        SearchResult(database, constraints).trips == 0) {
      constraints[slot] = dontcare;
    }
  }
  return constraints;
}

// A preferred value of `slot`, taken from `row`; or the current value if the row offers no better one.
Value choose_preferred_value(SlotId slot, const GoalConstraints& constraints, const Row& row, Random& random) {
  const Value current = constraints[slot];
  const Value start = constraints[slot::start_date];
  const Value end = constraints[slot::end_date];
  const bool within_dates = row.start_date >= start && (end == dontcare || row.end_date <= end);
  switch (slot) {
    case slot::destination:
      return row.destination;
    case slot::origin:
      return row.origin;
    case slot::seat:
      return row.seat;
    case slot::start_date:
      return within_dates ? row.start_date : current;
    case slot::end_date:
      return within_dates ? row.end_date : current;
    case slot::stars:
      return std::max(current, row.stars);
    default:
      return static_cast<Value>(1 + random.below(amenity_names.size()));
  }
}

}  // namespace

std::optional<Failure> Goal::evaluate(const Database& database, const BookingState& bookings) const {
  if (!bookings.is_booked()) return Failure::not_booked;
  if ((find_violations(database, bookings, flight) & ~slot_bit(slot::budget)) != 0) return Failure::wrong_flight;
  if ((find_violations(database, bookings, hotel) & ~slot_bit(slot::budget)) != 0) return Failure::wrong_hotel;
  if (!bookings.is_tied(database)) return Failure::tie_broken;
  if (bookings.price(database) > database.unit_budget(fall_back)) return Failure::over_budget;
  return std::nullopt;
}

GoalGenerator::GoalGenerator(const CorpusData& corpus_data, const Database& database) : database_(database) {
  const auto find_value = [&](SlotId slot, const std::string& text) {
    return database.vocabulary().slots[slot].find(text).value_or(dontcare);
  };
  for (const RecordedDialogue& dialogue : corpus_data.dialogues) {
    std::vector<Goal>& goals = goals_[dialogue.held_out ? 1 : 0];
    const auto dialogue_start = std::ssize(goals);
    const std::array requests_detail = find_detail_requests(dialogue);
    GoalConstraints recorded = get_frame_constraints(dialogue, database);
    for (const RecordedSearch& search : dialogue.searches) {
      if (search.results.empty() || search.party > max_party) continue;
      // The cities of a search are free text or missing, so those of its first result are used.
      const Package& found = corpus_data.packages[search.results.front()];
      recorded[slot::destination] = find_value(slot::destination, found.destination);
      recorded[slot::origin] = find_value(slot::origin, found.origin);
      recorded[slot::party] = static_cast<Value>(search.party);
      recorded[slot::start_date] = database.round_start_date(search.start_date);
      recorded[slot::end_date] = database.round_end_date(search.end_date);
      recorded[slot::budget] = database.round_budget(search.budget);
      const GoalConstraints constraints = drop_unsatisfiable(recorded, database);
      if (!std::ranges::contains(goals.begin() + dialogue_start, goals.end(), constraints, &Goal::fall_back)) {
        goals.push_back({.fall_back = constraints, .preferred = constraints, .requests_detail = requests_detail});
      }
    }
  }
  if (goals_[0].empty() || goals_[1].empty()) {
    throw BadInput("{} yields no goal: no search of its {} users found a package", corpus_data.source,
                   goals_[0].empty() ? "training" : "held-out");
  }
}

Goal GoalGenerator::sample(bool held_out, std::optional<Subtask> flexible, Random& random) const {
  const std::vector<Goal>& goals = all(held_out);
  Goal goal = goals[random.below(goals.size())];
  goal.first = flexible.value_or(subtasks[random.below(subtasks.size())]);
  if (flexible) add_preferences(goal, random);
  return goal;
}

void GoalGenerator::add_preferences(Goal& goal, Random& random) const {
  constexpr int max_attempts = 32;
  const Subtask subtask = goal.first;
  const std::array<SlotId, 5> slots{slot::destination, slot::start_date, slot::end_date,
                                    subtask == flight ? slot::origin : slot::stars,
                                    subtask == flight ? slot::seat : slot::amenity};
  const std::span nearby = database_.rows_at_destination(subtask, goal.fall_back[slot::destination]);
  std::size_t remaining = 1 + random.below(2);
  for (int attempt = 0; attempt < max_attempts && remaining > 0; ++attempt) {
    const SlotId slot = slots[random.below(slots.size())];
    if (goal.preferred[slot] != goal.fall_back[slot]) continue;
    const RowId id = slot == slot::destination ? static_cast<RowId>(1 + random.below(database_.size(subtask)))
                                               : nearby[random.below(nearby.size())];
    goal.preferred[slot] = choose_preferred_value(slot, goal.preferred, database_.row(subtask, id), random);
    if (goal.preferred[slot] != goal.fall_back[slot]) --remaining;
  }
}

}  // namespace dialgym::travel
