#include "multiwoz/lexicalization.hpp"

#include <algorithm>

namespace dialgym::multiwoz {
namespace {

class Lexicalizer {
 public:
  Lexicalizer(const Model& model, const Tracker& tracker, Draws& draws)
      : model_(model), tracker_(tracker), draws_(draws) {}

  // The steps are in the order of ConvLab-3's draws.
  void lexicalize(ActionSet indexes, Turn& turn) {
    list_tuples(indexes);
    if (std::ranges::contains(tuples_, Domain::taxi, &Tuple::domain)) generate_taxi();
    for (Tuple& tuple : tuples_) {
      if (tuple.intent == Intent::nooffer) assign_slot(tuple, choose_nooffer_slot(tuple.domain));
    }
    for (Tuple& tuple : tuples_) {
      if (tuple.intent == Intent::nobook) assign_slot(tuple, choose_nobook_slot(tuple.domain));
    }
    if (model_.rules.adds_booking_reference) insert_booking_references();

    turn.clear();
    for (const Tuple& tuple : tuples_) {
      turn.push_back({tuple.intent, tuple.domain, tuple.slot, get_value(tuple)});
      if (tuple.intent == Intent::book && model_.rules.is_strict) append_booking_details(tuple.domain, turn);
    }
  }

 private:
  static void assign_slot(Tuple& tuple, Slot slot) {
    tuple.slot = slot;
    tuple.rank = slot == Slot::none ? 0 : 1;
  }

  // A domain's nooffer tuples become one.
  void list_tuples(ActionSet indexes) {
    for (const std::int32_t index : indexes) {
      const Tuple& tuple = model_.system_tuples[static_cast<std::size_t>(index)];
      if (tuple.intent != Intent::nooffer || tuples_.empty() || tuples_.back().intent != tuple.intent ||
          tuples_.back().domain != tuple.domain) {
        tuples_.push_back(tuple);
      }
    }
    if (tuples_.empty()) tuples_.push_back({Intent::reqmore, Domain::general, Slot::none, 0});
  }

  void generate_taxi() {
    constexpr std::size_t color_count = 6;
    draws_.draw_index(color_count);  // No action informs the colour.
    const Table& taxis = model_.database[Domain::taxi];
    taxi_type_ = taxis[draws_.draw_index(taxis.size())][Slot::type];
    Value digits = 0;
    for (std::size_t digit = 0; digit < phone_digit_count; ++digit) digits = (10 * digits) + draws_.draw_integer(1, 9);
    taxi_phone_ = literal::first_phone + digits;
  }

  // The first slot whose omission gives a match, or else either slot of the first such pair.
  Slot choose_nooffer_slot(Domain domain) {
    if (tracker_.get_matches(domain).count > 0) return schemas[domain].belief_slots.front();
    const ConstraintList constraints = tracker_.get_constraints(domain);
    const auto has_match_without = [&](std::size_t first, std::size_t second) {
      ConstraintList remaining = constraints;
      remaining[first].value = remaining[second].value = literal::empty;
      return model_.database[domain].has_match(remaining);
    };
    for (std::size_t index = 0; index < constraints.size(); ++index) {
      if (has_match_without(index, index)) return constraints[index].slot;
    }
    for (std::size_t first = 0; first < constraints.size(); ++first) {
      for (std::size_t second = first + 1; second < constraints.size(); ++second) {
        if (has_match_without(first, second)) return constraints[draws_.draw_index(2) == 0 ? first : second].slot;
      }
    }
    return Slot::none;
  }

  Slot choose_nobook_slot(Domain domain) {
    StaticVector<Slot, 4> slots;
    for (const Slot slot : schemas[domain].get_booking_slots()) {
      if (tracker_.get_value(domain, slot) != literal::empty) slots.push_back(slot);
    }
    slots.push_back(Slot::none);
    return slots[draws_.draw_index(slots.size())];
  }

  // In the vocabulary's order a domain's informs directly follow its book. They move before it, behind a new `ref`.
  void insert_booking_references() {
    for (auto book = tuples_.begin(); book != tuples_.end(); ++book) {
      if (book->intent != Intent::book) continue;
      const Domain domain = book->domain;
      *book = {Intent::inform, domain, Slot::ref, 1};
      const auto is_inform = [&](const Tuple& tuple) {
        return tuple.intent == Intent::inform && tuple.domain == domain;
      };
      book = tuples_.insert(std::find_if_not(book, tuples_.end(), is_inform), {Intent::book, domain, Slot::none, 1});
    }
  }

  void append_booking_details(Domain domain, Turn& turn) const {
    for (const Slot slot : get_booking_detail_slots(domain)) {
      const Value value = tracker_.get_value(domain, slot);
      if (value != literal::empty) turn.push_back({Intent::book, domain, slot, value});
    }
  }

  // Empty if there is no such row or column.
  Value get_cell(Domain domain, Slot slot, std::size_t rank) const {
    const Matches& matches = tracker_.get_matches(domain);
    if (rank > matches.count) return literal::empty;
    if (domain != Domain::taxi) return model_.database[domain][matches.rows[rank - 1]][slot];
    return slot == Slot::type ? taxi_type_ : slot == Slot::phone ? taxi_phone_ : literal::empty;
  }

  Value get_value(const Tuple& tuple) const {
    const auto [intent, domain, slot, rank] = tuple;
    if (intent == Intent::book) {
      if (const Value ref = get_cell(domain, Slot::ref, 1); ref != literal::empty) return ref;
      return rank == 0 ? literal::none : literal::make_number(rank);
    }
    if (rank == 0) return intent == Intent::request ? literal::question : literal::none;
    const std::size_t count = tracker_.get_matches(domain).count;
    if (slot == Slot::choice) return literal::make_number(count);
    if (const Value cell = get_cell(domain, slot, rank); cell != literal::empty) return cell;
    const Value belief = tracker_.get_value(domain, slot);
    if (rank <= count) return tracker_.get_entry(domain, slot) != 0 ? belief : literal::not_available;
    return belief == literal::empty ? literal::none : belief;
  }

  const Model& model_;
  const Tracker& tracker_;
  Draws& draws_;
  StaticVector<Tuple, max_turn_items> tuples_;
  Value taxi_type_ = literal::empty;
  Value taxi_phone_ = literal::empty;
};

}  // namespace

void lexicalize_actions(const Model& model, const Tracker& tracker, ActionSet indexes, Draws& draws, Turn& turn) {
  Lexicalizer(model, tracker, draws).lexicalize(indexes, turn);
}

std::span<const Slot> get_booking_detail_slots(Domain domain) {
  return domain == Domain::taxi ? schemas[domain].belief_slots : schemas[domain].get_booking_slots();
}

}  // namespace dialgym::multiwoz
