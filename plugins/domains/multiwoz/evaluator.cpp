#include "multiwoz/evaluator.hpp"

#include <algorithm>
#include <bit>

namespace dialgym::multiwoz {
namespace {

// The slots that count against precision if nobody asked. ConvLab-3 misses the others by comparing two naming schemes.
constexpr PerDomain<SlotSet> penalized_slots = [] {
  using enum Slot;
  return PerDomain<SlotSet>{{{{area, phone, type},
                              {phone},
                              {area, internet, parking, phone, ref, stars, type},
                              {phone},
                              {area, food, phone, ref},
                              {phone},
                              {ref},
                              {}}}};
}();

std::size_t count_bits(std::uint32_t bits) { return static_cast<std::size_t>(std::popcount(bits)); }
double divide_counts(std::size_t part, std::size_t total) {
  return static_cast<double>(part) / static_cast<double>(total);
}

bool is_scored(Domain domain, Slot slot) {
  if (domain == Domain::taxi) return slot == Slot::type || slot == Slot::phone;
  return schemas[domain].readable_slots.contains(slot) && slot != Slot::choice && slot != Slot::people &&
         (domain != Domain::police || slot != Slot::name);
}

void compute_inform_rates(Verdicts& verdicts) {
  const std::size_t true_count = verdicts.true_positive_count;
  if (true_count + verdicts.false_negative_count == 0) return;
  const double recall = divide_counts(true_count, true_count + verdicts.false_negative_count);
  const double precision = true_count == 0 ? 0 : divide_counts(true_count, true_count + verdicts.false_positive_count);
  verdicts.inform_recall = recall;
  verdicts.inform_precision = precision;
  verdicts.inform_f1 = true_count == 0 ? 0 : 2 * precision * recall / (precision + recall);
}

}  // namespace

void Evaluator::reset(Draws& goal_draws) {
  generate_goal(model_->goals, model_->get_goal_database(), goal_draws, goal_);
  records_ = {};
  invalid_count_ = 0;
}

void Evaluator::record_turn(Items system_turn, const Tracker& tracker) {
  const bool is_strict = model_->rules.is_strict;
  for (const Item& item : system_turn) {
    if (item.intent == Intent::book && !is_strict) record_booking(item, tracker);
    const bool is_answer = item.intent == Intent::inform || item.intent == Intent::recommend;
    if (!is_answer && item.intent != Intent::offerbook) continue;
    const Value value = item.value == literal::empty ? literal::none : item.value;
    DomainGoal* goal = is_answer && !is_strict ? find_domain_goal(goal_, item.domain) : nullptr;
    if (goal != nullptr && goal->requests.contains(item.slot)) goal->requests.assign(item.slot, literal::quote(value));
    if (value == literal::dontcare || !is_scored(item.domain, item.slot)) continue;
    if (model_->values[value].valid_slots.contains(item.slot) ||
        (item.domain == Domain::restaurant && item.slot == Slot::phone)) {
      records_[item.domain].informed_slots.insert(item.slot);
    } else {
      ++invalid_count_;
    }
  }
}

void Evaluator::record_booking(const Item& item, const Tracker& tracker) {
  DomainRecord& record = records_[item.domain];
  const Value row = item.value - literal::first_ref;
  if (record.booked_row || schemas[item.domain].get_booking_slots().empty() ||
      row >= model_->database[item.domain].size()) {
    return;
  }
  record.booked_row = static_cast<RowIndex>(row);
  const DomainGoal* goal = find_domain_goal(goal_, item.domain);
  if (goal == nullptr || goal->booking.empty()) return;
  std::size_t correct_count = 0;
  for (const auto [slot, value] : goal->booking) correct_count += tracker.get_value(item.domain, slot) == value ? 1 : 0;
  record.booking_constraint_rate = divide_counts(correct_count, goal->booking.size());
}

DomainVerdict Evaluator::evaluate_domain(const DomainGoal& goal) const {
  const DomainRecord& record = records_[goal.domain];
  const Table& table = model_->original_database[goal.domain];
  const std::size_t answered_count = count_bits(goal.requests.get_slots().bits & record.informed_slots.bits);
  DomainVerdict verdict{goal.requests.size(), answered_count, answered_count, !goal.booking.empty()};
  ConstraintList constraints(goal.constraints.begin(), goal.constraints.end());
  constraints.insert(constraints.end(), goal.requests.begin(), goal.requests.end());
  if (!verdict.has_booking || !record.booked_row) {
    verdict.is_match = table.has_match(constraints);
    return verdict;
  }
  const std::size_t row = *record.booked_row;
  std::size_t judged_count = 0;
  std::size_t satisfied_count = 0;
  for (const SlotValue constraint : goal.constraints) {
    if (constraint.slot == Slot::departure || constraint.slot == Slot::destination) continue;
    ++judged_count;
    satisfied_count += model_->values.violates(constraint, table[row][constraint.slot]) ? 0 : 1;
  }
  verdict.is_booked = true;
  verdict.book_rate = divide_counts(satisfied_count, judged_count);
  verdict.booking_constraint_rate = record.booking_constraint_rate;
  verdict.is_match = table.is_match(row, constraints);
  return verdict;
}

DomainVerdict Evaluator::evaluate_domain_strictly(const Subgoal& subgoal) const {
  const ValueTable& values = model_->values;
  const Table& table = model_->database[subgoal.domain];
  DomainVerdict verdict{.request_count = subgoal.requests.size(),
                        .answered_count = subgoal.requests.size() - count_bits(subgoal.open_requests.bits),
                        .has_booking = !subgoal.booking.empty()};
  // An answer must equal the cell, also where that is a time. A taxi's phone is generated, so has no cell.
  const auto are_answers_true = [&](std::size_t row) {
    return std::ranges::all_of(subgoal.requests, [&](SlotValue answer) {
      const Value cell = table[row][answer.slot];
      if (subgoal.open_requests.contains(answer.slot) || cell == literal::question) return true;
      if (cell != literal::empty) return values[cell].folded == values[answer.value].folded;
      if (subgoal.domain == Domain::taxi) return values[answer.value].valid_slots.contains(answer.slot);
      return answer.value == literal::not_available || answer.value == literal::unknown;
    });
  };

  ConstraintList constraints(subgoal.constraints.begin(), subgoal.constraints.end());
  if (subgoal.booked_ref != literal::empty) {
    const std::size_t row = subgoal.booked_ref - literal::first_ref;
    std::size_t satisfied_count = 0;
    for (const SlotValue& constraint : constraints) satisfied_count += table.is_match(row, {&constraint, 1}) ? 1 : 0;
    verdict.is_booked = true;
    verdict.book_rate = divide_counts(satisfied_count, constraints.size());
    verdict.booking_constraint_rate = 1;  // The user accepts no other booking.
    verdict.is_match = verdict.book_rate == 1 && are_answers_true(row);
  } else if (subgoal.domain == Domain::taxi) {
    for (std::size_t row = 0; row < table.size(); ++row) verdict.is_match = verdict.is_match || are_answers_true(row);
  } else {
    // Train ids and departments are not unique, so any row of that name will do.
    std::array<RowIndex, 16> rows;
    if (subgoal.entity != literal::empty) constraints.push_back({schemas[subgoal.domain].entity_slot, subgoal.entity});
    const std::size_t count = literal::is_open(subgoal.entity) ? 0 : table.find_rows(constraints, rows, rows.size());
    verdict.is_match = std::ranges::any_of(std::span(rows).first(count), are_answers_true);
  }
  verdict.true_positive_count = verdict.is_match ? verdict.answered_count : 0;
  return verdict;
}

std::size_t Evaluator::count_false_positives() const {
  std::size_t count = invalid_count_;
  for (const Domain domain : task_domains) {
    std::uint32_t slots = records_[domain].informed_slots.bits & penalized_slots[domain].bits;
    if (const DomainGoal* goal = find_domain_goal(goal_, domain)) {
      slots &= ~(goal->requests.get_slots().bits | goal->constraints.get_slots().bits);
    }
    count += count_bits(slots);
  }
  return count;
}

Verdicts Evaluator::evaluate(const User& user) const {
  Verdicts verdicts;
  std::size_t booking_count = 0;
  std::size_t match_count = 0;
  double book_rate_sum = 0;
  double constraint_rate_sum = 0;
  bool is_answered = true;
  for (std::size_t index = 0; index < goal_.size(); ++index) {
    const DomainVerdict& domain = verdicts.domains.emplace_back(
        model_->rules.is_strict ? evaluate_domain_strictly(user.get_subgoals()[index]) : evaluate_domain(goal_[index]));
    verdicts.true_positive_count += domain.true_positive_count;
    verdicts.false_negative_count += domain.request_count - domain.true_positive_count;
    verdicts.is_booking_done = verdicts.is_booking_done && domain.is_booked == domain.has_booking;
    verdicts.is_success = verdicts.is_success && domain.is_success();
    is_answered = is_answered && domain.answered_count == domain.request_count;
    booking_count += domain.has_booking ? 1 : 0;
    match_count += domain.is_match ? 1 : 0;
    book_rate_sum += domain.book_rate;
    constraint_rate_sum += domain.booking_constraint_rate;
  }
  verdicts.false_positive_count = count_false_positives();
  compute_inform_rates(verdicts);
  if (booking_count > 0) {
    verdicts.book_rate = book_rate_sum / static_cast<double>(booking_count);
    verdicts.booking_constraint_rate = constraint_rate_sum / static_cast<double>(booking_count);
  }
  verdicts.goal_match = divide_counts(match_count, goal_.size());
  verdicts.is_complete = is_answered && verdicts.is_booking_done;

  if (!is_answered) {
    verdicts.failure = Failure::unanswered;
  } else if (!verdicts.is_booking_done) {
    verdicts.failure = Failure::not_booked;
  } else if (verdicts.book_rate.value_or(1) < 1 || verdicts.booking_constraint_rate.value_or(1) < 1) {
    verdicts.failure = Failure::wrong_booking;
  } else if (!verdicts.is_success) {
    verdicts.failure = Failure::wrong_answer;
  }
  return verdicts;
}

}  // namespace dialgym::multiwoz
