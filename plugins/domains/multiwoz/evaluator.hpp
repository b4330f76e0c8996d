// ConvLab-3's evaluator of MultiWOZ dialogues, and its counterpart under the strict rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "multiwoz/tracker.hpp"
#include "multiwoz/user.hpp"

namespace dialgym::multiwoz {

// The first of these that holds.
enum class Failure : std::uint8_t { unanswered, not_booked, wrong_booking, wrong_answer };

inline constexpr std::array<std::string_view, 4> failure_names{"unanswered", "not booked", "wrong booking",
                                                               "wrong answer"};

struct DomainVerdict {
  std::size_t request_count = 0;
  std::size_t answered_count = 0;       // The requests that have a valid answer.
  std::size_t true_positive_count = 0;  // The same; under the strict rules, only if the answers are true.
  bool has_booking = false;             // In the goal.
  bool is_booked = false;
  double book_rate = 0;
  double booking_constraint_rate = 0;
  bool is_match = false;  // A row fits the constraints, the answers and the booking.

  bool is_success() const { return answered_count == request_count && is_match && (!has_booking || book_rate == 1); }
  bool is_strict_success() const { return is_success() && (!has_booking || booking_constraint_rate == 1); }
};

// A rate is empty where it is undefined: if the goal has no request, or no booking.
struct Verdicts {
  StaticVector<DomainVerdict, max_goal_domains> domains;  // In the goal's order.
  std::size_t true_positive_count = 0, false_positive_count = 0, false_negative_count = 0;
  std::optional<double> inform_precision, inform_recall, inform_f1, book_rate, booking_constraint_rate;
  double goal_match = 0;
  bool is_booking_done = true, is_complete = false, is_success = true;
  std::optional<Failure> failure;  // Empty on strict success.
};

class Evaluator {
 public:
  // Keeps a pointer to `model`.
  explicit Evaluator(const Model& model) : model_(&model) {}

  void reset(Draws& goal_draws);
  // `tracker` has not yet tracked the user's reply.
  void record_turn(Items system_turn, const Tracker& tracker);
  // The strict rules judge the answers and the bookings that `user` accepted.
  Verdicts evaluate(const User& user) const;

  // The goal as it was generated. Under ConvLab-3's rules its requests hold the last answers.
  const Goal& get_goal() const { return goal_; }
  // Under ConvLab-3's rules: the first row that was booked.
  std::optional<std::size_t> get_booked_row(Domain domain) const { return records_[domain].booked_row; }

 private:
  struct DomainRecord {
    SlotSet informed_slots;
    std::optional<RowIndex> booked_row;
    double booking_constraint_rate = 0;  // By the belief at the time of the booking.
  };

  void record_booking(const Item& item, const Tracker& tracker);
  DomainVerdict evaluate_domain(const DomainGoal& goal) const;
  DomainVerdict evaluate_domain_strictly(const Subgoal& subgoal) const;
  std::size_t count_false_positives() const;

  const Model* model_;
  Goal goal_;
  PerDomain<DomainRecord> records_;
  std::size_t invalid_count_ = 0;
};

}  // namespace dialgym::multiwoz
