#include "slot_filling/goal.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <dialgym/error.hpp>

namespace dialgym::slot_filling {

Goal::Goal(const Domain& domain) : domain_(&domain) { reset(); }

void Goal::reset() {
  excluded_ = no_value;
  requested_ = open_ = 0;
  constraints_.clear();
  slots_.assign(domain_->metadata.size(), {});
  requests_.clear();
  open_request(domain_->vocabulary.name_slot);
}

void Goal::set_constraint(SlotId slot, Value value) {
  if (slots_[slot].constraint != no_value) {
    constraints_.erase(std::ranges::find(constraints_, Item(slot, slots_[slot].constraint)));
  }
  slots_[slot].constraint = value;
  if (value != no_value) constraints_.emplace_back(slot, value);
}

void Goal::exclude_venue(Value name) {
  if (excluded_ != no_value) constraints_.erase(std::ranges::find(constraints_, true, &Item::negated));
  excluded_ = name;
  if (name != no_value) constraints_.emplace_back(domain_->vocabulary.name_slot, name, true);
}

void Goal::drop_name_constraints() {
  set_constraint(domain_->vocabulary.name_slot, no_value);
  exclude_venue(no_value);
}

Slots Goal::open_requests() const {
  Slots slots;
  if (SlotSet only = open_; std::has_single_bit(only)) {
    slots.push_back(pop_first_slot(only));
    return slots;
  }
  for (const SlotId slot : requests()) {
    if ((open_ & slot_bit(slot)) != 0) slots.push_back(slot);
  }
  return slots;
}

void Goal::open_request(SlotId slot) {
  if (!has_request(slot)) requests_.push_back(slot);
  requested_ |= slot_bit(slot);
  open_ |= slot_bit(slot);
}

void Goal::fill_request(SlotId slot, Value value) {
  open_request(slot);
  open_ &= ~slot_bit(slot);
  slots_[slot].answer = value;
}

Goal::Result Goal::evaluate() const {
  const SlotId name = domain_->vocabulary.name_slot;
  const Value venue = answer(name);
  if (venue == no_value || venue == excluded_ || (has_concrete_value(name) && venue != constraint_value(name))) {
    return Result::no_matching_venue;
  }
  const auto matches_constraints = [&](Row row) {
    return std::ranges::all_of(constraints_, [&](Item item) {
      return item.slot == name || item.value == dontcare || item.value == domain_->database.cell(row, item.slot);
    });
  };
  if (std::ranges::none_of(domain_->database.rows_with_name(venue), matches_constraints)) {
    return Result::no_matching_venue;
  }
  return has_open_request() ? Result::request_unanswered : Result::satisfied;
}

GoalGenerator::GoalGenerator(const Domain& domain, std::string_view source) : domain_(domain) {
  add_families(Criterion::two_or_three_matches);
  if (families_.empty() && domain.constraint_slots.size() < max_goal_slots) add_families(Criterion::any_match);
  if (families_.empty()) {
    throw BadInput("{}: no goal can be drawn: 2 or 3 rows must match some values of up to 3 'system_requestable' slots",
                   source);
  }
  for (const double total = bounds_.back(); double& bound : bounds_) bound /= total;

  for (std::size_t slot = 0; slot < domain.vocabulary.slots.size(); ++slot) {
    if (!domain.vocabulary.slots[slot].is_constraint()) request_pool_.push_back(static_cast<SlotId>(slot));
  }
}

void GoalGenerator::add_families(Criterion criterion) {
  std::map<SlotSet, std::pair<std::size_t, std::size_t>> example_ranges;
  double total = 0;
  const auto add_combination = [&](const GoalSlots& slots) {
    double assignment_count = 1;
    for (const SlotId slot : slots) {
      assignment_count *= static_cast<double>(domain_.vocabulary.slots[slot].listed_count() + 1);
    }
    // Bit i of a pattern is 0 if slot i is dontcare.
    for (unsigned pattern = criterion == Criterion::any_match ? 1 : 0; pattern < 1U << slots.size(); ++pattern) {
      SlotSet concrete = 0;
      for (std::size_t index = 0; index < slots.size(); ++index) {
        concrete |= ((pattern >> index) & 1) != 0 ? slot_bit(slots[index]) : 0;
      }
      const auto [entry, is_new] = example_ranges.try_emplace(concrete, examples_.size(), 0);
      auto& [first, count] = entry->second;
      if (is_new) {
        enumerate_examples(concrete, criterion);
        count = examples_.size() - first;
      }
      if (count == 0) continue;
      families_.push_back({slots, concrete, first, count});
      bounds_.push_back(total += static_cast<double>(count) / assignment_count);
    }
  };
  const Slots& slots = domain_.constraint_slots;
  if (slots.size() < max_goal_slots) return add_combination(GoalSlots(slots.begin(), slots.end()));
  for (std::size_t a = 0; a < slots.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      for (std::size_t c = 0; c < b; ++c) add_combination({slots[a], slots[b], slots[c]});
    }
  }
}

void GoalGenerator::enumerate_examples(SlotSet concrete, Criterion criterion) {
  const Database& database = domain_.database;
  std::vector<Row> rows(database.size());
  std::ranges::iota(rows, 0);
  // A radix sort by the slots' values, which drops the rows with a value that no goal can have.
  Slots slots;
  while (concrete != 0) slots.push_back(pop_first_slot(concrete));
  for (const SlotId slot : slots | std::views::reverse) {
    const SlotVocabulary& values = domain_.vocabulary.slots[slot];
    std::erase_if(rows, [&](Row row) { return !values.is_tracked(database.cell(row, slot)); });
    std::vector<Row> starts(values.listed_count() + 1);
    for (const Row row : rows) ++starts[database.cell(row, slot)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Row{0});
    for (const std::vector<Row> unsorted = rows; const Row row : unsorted) {
      rows[starts[database.cell(row, slot)]++] = row;
    }
  }
  const auto have_same_values = [&](Row one, Row other) {
    return std::ranges::all_of(slots,
                               [&](SlotId slot) { return database.cell(one, slot) == database.cell(other, slot); });
  };
  for (const auto matches : rows | std::views::chunk_by(have_same_values)) {
    if (criterion == Criterion::any_match || matches.size() == 2 || matches.size() == 3) {
      examples_.push_back(matches.front());
    }
  }
}

void GoalGenerator::sample(Random& random, Goal& goal) const {
  goal.reset();
  goal.patience = 4 + static_cast<int>(random.below(2));

  const Family& family =
      families_[static_cast<std::size_t>(std::ranges::upper_bound(bounds_, random.uniform()) - bounds_.begin())];
  const Row example = examples_[family.first + random.below(family.count)];
  GoalSlots slots = family.slots;
  random.shuffle(slots);
  for (const SlotId slot : slots) {
    goal.set_constraint(slot,
                        (family.concrete & slot_bit(slot)) != 0 ? domain_.database.cell(example, slot) : dontcare);
  }

  // The pool includes name, which is already requested.
  Slots pool = request_pool_;
  for (std::size_t remaining = random.below(3); remaining > 0 && !pool.empty(); --remaining) {
    std::swap(pool[random.below(pool.size())], pool.back());
    goal.open_request(pool.back());
    pool.pop_back();
  }
}

}  // namespace dialgym::slot_filling
