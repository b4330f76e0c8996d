#include "multiwoz/goal.hpp"

namespace dialgym::multiwoz {
namespace {

Value sample_value(const SlotDistribution& distribution, Draws& draws) {
  return distribution.values[draws.draw_index(distribution.weights)];
}

class DomainGoalGenerator {
 public:
  DomainGoalGenerator(const DomainGoalModel& model, const Table& table, Draws& draws, DomainGoal& goal)
      : model_(model), table_(table), draws_(draws), goal_(goal) {}

  // Returns false if the goal is to be discarded.
  bool generate() {
    if (goal_.domain != Domain::police) {
      sample_constraints();
      if (goal_.constraints.empty()) return false;
    }
    for (const SlotDistribution& request : model_.requests) {
      if (draws_.draw_chance(request.probability) && !goal_.constraints.contains(request.slot)) {
        goal_.requests.assign(request.slot, literal::question);
      }
    }
    if (!model_.booking.empty() && draws_.draw_chance(model_.booking_probability)) sample_booking();
    if (!table_.has_match(goal_.constraints.get_entries()) && !repair_constraints()) return false;
    if (goal_.domain == Domain::attraction) remove_unanswerable_request(Slot::entrance_fee, literal::question);
    if (goal_.domain == Domain::restaurant) remove_unanswerable_request(Slot::phone, literal::empty);
    return !goal_.requests.empty() || !goal_.booking.empty();
  }

 private:
  const SlotDistribution& get_distribution(Slot slot) const {
    return *std::ranges::find(model_.constraints, slot, &SlotDistribution::slot);
  }

  void sample_constraint(Slot slot) { goal_.constraints.assign(slot, sample_value(get_distribution(slot), draws_)); }

  void sample_constraints() {
    SlotMap& constraints = goal_.constraints;
    for (const Slot slot : model_.combinations[draws_.draw_index(model_.combination_weights)]) sample_constraint(slot);
    if (goal_.domain == Domain::train) {
      const Row& row = table_[draws_.draw_index(table_.size())];
      for (const Slot slot : {Slot::departure, Slot::destination}) constraints.assign(slot, row[slot]);
    } else if (goal_.domain == Domain::taxi) {
      for (const Slot slot : {Slot::departure, Slot::destination}) {
        if (!constraints.contains(slot)) sample_constraint(slot);
      }
      if (constraints[Slot::departure] == constraints[Slot::destination]) {
        sample_constraint(draws_.draw_chance(0.5) ? Slot::departure : Slot::destination);
      }
    }
  }

  void sample_booking() {
    for (const SlotDistribution& detail : model_.booking) {
      if (draws_.draw_chance(detail.probability)) goal_.booking.assign(detail.slot, sample_value(detail, draws_));
    }
    for (const SlotDistribution& detail : model_.booking) {
      if (!goal_.booking.contains(detail.slot)) goal_.booking.assign(detail.slot, sample_value(detail, draws_));
    }
    // ConvLab-3 draws alternative bookings, which no dialogue reads.
    for (int alternative = 0; alternative < 2 && goal_.domain != Domain::train; ++alternative) {
      if (!draws_.draw_chance(0.5) && goal_.domain == Domain::restaurant) draws_.draw_real();
    }
  }

  // Searches for constraints that differ in one value and match a row.
  bool repair_constraints() {
    constexpr int max_trials = 100;
    ConstraintList trial(goal_.constraints.begin(), goal_.constraints.end());
    for (int trial_index = 0; trial_index < max_trials; ++trial_index) {
      SlotValue& changed = trial[draws_.draw_index(trial.size())];
      const std::vector<StoredValue>& values = get_distribution(changed.slot).values;
      const Value original = std::exchange(changed.value, values[draws_.draw_index(values.size())]);
      if (table_.has_match(trial)) {
        if (goal_.domain != Domain::train) goal_.failing_constraints = goal_.constraints;
        goal_.constraints.assign(changed.slot, changed.value);
        return true;
      }
      changed.value = original;
    }
    return false;
  }

  void remove_unanswerable_request(Slot slot, Value unknown_cell) {
    if (!goal_.requests.contains(slot)) return;
    for (std::size_t row = 0; row < table_.size(); ++row) {
      if (table_[row][slot] == unknown_cell && table_.is_match(row, goal_.constraints.get_entries())) {
        return goal_.requests.erase(slot);
      }
    }
  }

  const DomainGoalModel& model_;
  const Table& table_;
  Draws& draws_;
  DomainGoal& goal_;
};

// A taxi in third position connects the first two domains.
void align_taxi(Goal& goal) {
  if (goal.size() < max_goal_domains || goal.back().domain != Domain::taxi) return;
  SlotMap& constraints = goal.back().constraints;
  constraints.erase(Slot::departure);
  constraints.erase(Slot::destination);
  if (goal[1].domain == Domain::restaurant && !goal[1].booking.empty()) {
    constraints.erase(Slot::leave_at);
    constraints.assign(Slot::arrive_by, goal[1].booking[Slot::time]);
  }
}

void align_area(const DomainGoal& attraction, DomainGoal& restaurant, const Table& restaurants, Draws& draws) {
  if (!attraction.constraints.contains(Slot::area) || !restaurant.constraints.contains(Slot::area) ||
      !restaurant.failing_constraints.empty()) {
    return;
  }
  SlotMap aligned = restaurant.constraints;
  aligned.assign(Slot::area, attraction.constraints[Slot::area]);
  if (restaurants.has_match(aligned.get_entries()) && draws.draw_chance(0.5)) restaurant.constraints = aligned;
}

void align_bookings(const SlotMap& hotel, SlotMap& restaurant, Draws& draws) {
  if (draws.draw_chance(0.5)) restaurant.assign(Slot::people, hotel[Slot::people]);
  draws.draw_real();  // Unused, as in ConvLab-3.
  restaurant.assign(Slot::day, hotel[Slot::day]);
}

void align_train_day(const SlotMap& hotel_booking, SlotMap& train) {
  const Value nights =
      train[Slot::destination] == literal::cambridge ? 0 : hotel_booking[Slot::stay] - literal::first_number;
  train.assign(Slot::day,
               literal::monday + ((hotel_booking[Slot::day] - literal::monday + nights) % literal::day_count));
}

}  // namespace

void generate_goal(const GoalModel& model, const Database& database, Draws& draws, Goal& goal) {
  goal.clear();
  while (goal.empty()) {
    for (const Domain domain : model.orderings[draws.draw_index(model.ordering_weights)]) {
      while (
          !DomainGoalGenerator(model.domains[domain], database[domain], draws, goal.emplace_back(domain)).generate()) {
        goal.pop_back();
      }
    }
  }

  align_taxi(goal);
  const DomainGoal* attraction = find_domain_goal(goal, Domain::attraction);
  const DomainGoal* hotel = find_domain_goal(goal, Domain::hotel);
  DomainGoal* restaurant = find_domain_goal(goal, Domain::restaurant);
  DomainGoal* train = find_domain_goal(goal, Domain::train);
  if (attraction != nullptr && restaurant != nullptr && attraction < restaurant) {
    align_area(*attraction, *restaurant, database[Domain::restaurant], draws);
  }
  if (hotel == nullptr || hotel->booking.empty()) return;
  if (restaurant != nullptr && !restaurant->booking.empty()) align_bookings(hotel->booking, restaurant->booking, draws);
  if (train != nullptr) align_train_day(hotel->booking, train->constraints);
}

}  // namespace dialgym::multiwoz
