// User goals: their representation, sampling and evaluation.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <dialgym/random.hpp>

#include "travel/booking_state.hpp"

namespace dialgym::travel {

enum class Failure : std::uint8_t { not_booked, wrong_flight, wrong_hotel, tie_broken, over_budget, out_of_patience };

// The hard settings add "user out of patience".
inline constexpr std::array<std::string_view, 5> failure_names{"not booked", "wrong flight", "wrong hotel",
                                                               "tie broken", "over budget"};

struct Goal {
  GoalConstraints fall_back{};  // At least one trip satisfies these.
  GoalConstraints preferred{};  // Differs in at most two slots, where either value is acceptable.
  Subtask first = flight;
  std::array<bool, 2> requests_detail{};  // Whether the user requests the subtask's detail slot.

  SlotSet find_violations(const Database& database, const BookingState& bookings, Subtask subtask) const {
    return bookings.find_violations(database, subtask, preferred) &
           bookings.find_violations(database, subtask, fall_back);
  }

  // Returns no failure for a success.
  std::optional<Failure> evaluate(const Database& database, const BookingState& bookings) const;
};

// Has one goal for each distinct search with results, by a party of at most max_party.
class GoalGenerator {
 public:
  // Throws BadInput if the training or the held-out users have no goal. Keeps a reference to `database`.
  GoalGenerator(const CorpusData& corpus_data, const Database& database);

  // A user who is flexible in a subtask starts with it, and has fall-back values for its slots.
  Goal sample(bool held_out, std::optional<Subtask> flexible, Random& random) const;
  const std::vector<Goal>& all(bool held_out) const { return goals_[held_out ? 1 : 0]; }

 private:
  void add_preferences(Goal& goal, Random& random) const;

  const Database& database_;
  std::array<std::vector<Goal>, 2> goals_;
};

}  // namespace dialgym::travel
