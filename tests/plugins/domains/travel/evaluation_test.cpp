// Goal evaluation, goal generation and search against a brute-force oracle, which compares strings and uses no index.
#include <map>
#include <set>

#include "platform/runtime/env/seeds.hpp"
#include "test_environment.hpp"

namespace dialgym::travel {
namespace {

class BruteForce {
 public:
  explicit BruteForce(const Database& database) : database_(database) {}

  bool satisfies_goal(const Goal& goal, const Selection& flight_selection, const Selection& stay_selection) const {
    const Row& trip = database_.row(flight, flight_selection.row);
    const Row& stay = database_.row(hotel, stay_selection.row);
    const auto either = [&](SlotId slot, const auto& is_valid) {
      return std::ranges::any_of(std::array{goal.preferred[slot], goal.fall_back[slot]}, [&](Value value) {
        return text(slot, value) == "dontcare" || is_valid(text(slot, value));
      });
    };
    const auto is = [&](SlotId slot, Value value) {
      return either(slot, [&](const std::string& expected) { return expected == text(slot, value); });
    };
    using Text = const std::string&;
    return trip.destination == stay.destination && trip.arrive_date == stay.start_date &&
           trip.leave_date == stay.end_date && flight_selection.party == stay_selection.party &&
           is(slot::destination, trip.destination) && is(slot::origin, trip.origin) &&
           is(slot::party, flight_selection.party) && is(slot::seat, trip.seat) &&
           either(slot::start_date, [&](Text day) { return text(slot::start_date, trip.start_date) >= day; }) &&
           either(slot::end_date, [&](Text day) { return text(slot::end_date, trip.end_date) <= day; }) &&
           either(slot::stars, [&](Text stars) { return number(slot::stars, stay.stars) >= std::stod(stars); }) &&
           either(slot::amenity,
                  [&](Text name) {
                    return (stay.amenities & (2 << (std::ranges::find(amenity_names, name) - amenity_names.begin()))) !=
                           0;
                  }) &&
           either(slot::budget, [&](Text budget) {
             const double each = number(slot::price, trip.price_value) + number(slot::price, stay.price_value);
             return each * number(slot::party, flight_selection.party) <= std::stod(budget);
           });
  }

  // The flights that satisfy `constraints` together with some stay.
  std::vector<RowId> find_flights(const GoalConstraints& constraints) const {
    std::vector<RowId> found;
    for (RowId trip = 1; trip <= static_cast<RowId>(database_.size(flight)); ++trip) {
      const Row& row = database_.row(flight, trip);
      if (row.destination != constraints[slot::destination] || row.origin != constraints[slot::origin]) continue;
      for (RowId stay = 1; stay <= static_cast<RowId>(database_.size(hotel)); ++stay) {
        if (!satisfies_goal({constraints, constraints}, {trip, constraints[slot::party]},
                            {stay, constraints[slot::party]}))
          continue;
        found.push_back(trip);
        break;
      }
    }
    return found;
  }

 private:
  const std::string& text(SlotId slot, Value value) const { return database_.vocabulary().slots[slot].text(value); }
  double number(SlotId slot, Value value) const { return std::stod(text(slot, value)); }

  const Database& database_;
};

using Evaluation = TaskFixture;

TEST_P(Evaluation, AgreesWithBruteForceOnAnyPairOfBookings) {
  const Database& database = task->database;
  const BruteForce brute_force(database);
  Random random(1);
  std::map<std::optional<Failure>, int> failure_counts;
  for (int trial = 0; trial < 40'000; ++trial) {
    const Goal goal = task->goals.sample(random.chance(0.5), task->flexible, random);
    const auto any_of = [&](std::span<const RowId> rows) { return rows[random.below(rows.size())]; };
    const auto party = [&] { return random.chance(0.95) ? goal.fall_back[slot::party] : Value{2}; };
    const Value city = (random.chance(0.8) ? goal.fall_back : goal.preferred)[slot::destination];
    const std::span route = database.flights_on_route(goal.fall_back[slot::origin], city);
    const RowId trip = any_of(route.empty() || random.chance(0.1) ? database.rows_at_destination(flight, city) : route);
    const RowId stay = any_of(random.chance(0.7) ? database.rows_in_window(hotel, database.row(flight, trip).window)
                                                 : database.rows_at_destination(hotel, city));
    const BookingState bookings{{{{trip, party(), true}, {stay, party(), random.chance(0.95)}}}};
    const std::optional<Failure> failure = goal.evaluate(database, bookings);
    ASSERT_EQ(!failure, bookings[hotel].booked && brute_force.satisfies_goal(goal, bookings[flight], bookings[hotel]))
        << trial;
    ++failure_counts[failure];
  }
  EXPECT_EQ(failure_counts.size(), failure_names.size() + 1);
}

TEST_P(Evaluation, AgreesWithBruteForceOnSimulatedBookings) {
  TestEnvironment environment(*task);
  Random random(2);
  std::array<int, 2> outcomes{};
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    environment.reset(seed);
    std::map<SlotId, Selection> booked;
    Outcome outcome;
    while (!outcome.done) {
      const bool is_user_active = environment.dialogue.user().last_act().type != ActType::bye;
      outcome = environment.step(environment.sample_mixed_action(source.is_hard ? 0.9 : 0.3, random));
      const Act& act = environment.dialogue.last_system_act();
      if (is_user_active && act.type == offer_act) booked.erase(act.items[0].slot);
      if (is_user_active && act.type == book_act) booked[act.items[0].slot] = {act.items[0].value, act.items[1].value};
    }
    const Goal& goal = environment.dialogue.user().goal();
    ASSERT_EQ(outcome.success,
              booked.size() == 2 &&
                  BruteForce(task->database).satisfies_goal(goal, booked[slot::flight_id], booked[slot::stay_id]));
    ASSERT_EQ(outcome.reward, outcome.success ? 119 : -61);
    ++outcomes[outcome.success ? 1 : 0];
  }
  EXPECT_GT(std::ranges::min(outcomes), 30);
}

TEST_P(Evaluation, EveryGoalIsSatisfiableAndSearchFindsItsTrips) {
  const BruteForce brute_force(task->database);
  for (const bool held_out : {false, true}) {
    for (const Goal& goal : task->goals.all(held_out)) {
      const std::vector<RowId> flights = brute_force.find_flights(goal.fall_back);
      const SearchResult matches(task->database, goal.fall_back);
      ASSERT_FALSE(flights.empty());
      ASSERT_EQ(matches.trips, std::min<int>(std::ssize(flights), SearchResult::max_count));
      ASSERT_EQ(matches.best[flight], flights.front());
    }
  }
}

TEST_P(Evaluation, OnlyFlexibleUsersHaveFallBacksAndSomeNeedThem) {
  Random random(3);
  int needed = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Goal goal = task->goals.sample(false, task->flexible, random);
    SlotSet differing = 0;
    for (SlotId slot = 0; slot < constraint_count; ++slot) {
      if (goal.preferred[slot] != goal.fall_back[slot]) differing |= slot_bit(slot);
    }
    ASSERT_EQ(differing != 0, task->flexible.has_value());
    ASSERT_EQ(differing & ~get_constraint_slots(goal.first), 0);
    ASSERT_EQ(goal.first, task->flexible.value_or(goal.first));
    const bool is_met = !BruteForce(task->database).find_flights(goal.preferred).empty();
    ASSERT_EQ(SearchResult(task->database, goal.preferred).trips > 0, is_met);
    needed += is_met ? 0 : 1;
  }
  EXPECT_EQ(needed > 100, task->flexible.has_value());
}

TEST_P(Evaluation, OnlyTestDialoguesHaveHeldOutGoals) {
  std::array<std::set<std::string>, 2> users;
  for (const RecordedDialogue& dialogue : source.corpus_data.dialogues) {
    users[dialogue.held_out ? 1 : 0].insert(dialogue.user);
  }
  for (const std::string& user : users[1]) EXPECT_FALSE(users[0].contains(user));

  Dialogue dialogue(*task);
  for (const host::Split split : {host::Split::training, host::Split::validation, host::Split::test}) {
    for (std::uint64_t index = 0; index < 200; ++index) {
      dialogue.start_dialogue(host::get_dialogue_seed(1, split, index));
      ASSERT_TRUE(std::ranges::contains(task->goals.all(split == host::Split::test), dialogue.user().goal().fall_back,
                                        &Goal::fall_back));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Travel, Evaluation, all_tasks());
INSTANTIATE_TEST_SUITE_P(Hard, Evaluation, testing::Values("travel-demo/hard-b"));

}  // namespace
}  // namespace dialgym::travel
