#include <algorithm>

#include "multiwoz/experts.hpp"

namespace dialgym::multiwoz {
namespace {

class RuleSystem {
 public:
  RuleSystem(const Model& model, const Tracker& tracker, Items user_turn, Draws& draws, Turn& turn)
      : tracker_(tracker),
        user_turn_(user_turn),
        draws_(draws),
        turn_(turn),
        domain_(user_turn.front().domain),
        table_(model.original_database[domain_]) {}

  void make_turn() {
    turn_.clear();
    if (domain_ == Domain::taxi) return serve_taxi();
    constraints_ = tracker_.get_constraints(domain_);
    // Only the first train is ever used.
    row_count_ = table_.find_rows(constraints_, rows_, domain_ == Domain::train ? 1 : rows_.size());
    domain_ == Domain::train ? serve_train() : serve_venue();

    const auto is_booking = [](const Item& item) { return is_booking_slot(item.domain, item.slot); };
    if (row_count_ > 0 && std::ranges::any_of(user_turn_, is_booking)) {
      draws_.draw_real();  // Unused, as in ConvLab-3.
      turn_.clear();
      append_item(Intent::book, Slot::none, table_[rows_[0]][Slot::ref]);
      append_item(Intent::inform, Slot::ref, table_[rows_[0]][Slot::ref]);
    }
    if (turn_.empty()) turn_.push_back({Intent::greet, Domain::general, Slot::none, literal::none});
  }

 private:
  std::size_t draw_remainder(std::size_t modulus) { return draws_.draw_integer(0, 999'999) % modulus; }
  void append_item(Intent intent, Slot slot, Value value) { turn_.push_back({intent, domain_, slot, value}); }
  void append_request(Slot slot) { append_item(Intent::request, slot, literal::question); }
  bool is_empty(Slot slot) const { return tracker_.get_value(domain_, slot) == literal::empty; }
  bool is_request() const { return user_turn_.front().intent == Intent::request; }

  void serve_taxi() {
    if (is_empty(Slot::leave_at) && is_empty(Slot::arrive_by)) {
      append_request(Slot::leave_at);
      if (draw_remainder(2) == 1) append_request(Slot::arrive_by);
      return;
    }
    append_item(Intent::inform, Slot::type, table_[draw_remainder(table_.size())][Slot::type]);
    Value digits = 0;
    for (std::size_t digit = 0; digit < phone_digit_count; ++digit) digits = (10 * digits) + draw_remainder(10);
    append_item(Intent::inform, Slot::phone, literal::first_phone + digits);
  }

  void serve_train() {
    if (is_empty(Slot::leave_at) && is_empty(Slot::arrive_by)) {
      const double point = draws_.draw_real();
      if (point < 0.33 || point >= 0.66) append_request(Slot::leave_at);
      if (point >= 0.33) append_request(Slot::arrive_by);
    }
    for (const Slot slot : {Slot::day, Slot::destination, Slot::departure}) {
      if (is_empty(slot)) append_request(slot);
    }
    if (!is_request() && row_count_ > 0 && constraints_.size() < 4) return;
    turn_.clear();
    if (is_request()) return answer_requests();
    for (const Slot slot : {Slot::leave_at, Slot::arrive_by, Slot::day, Slot::destination, Slot::departure}) {
      if (is_empty(slot)) continue;
      append_item(row_count_ == 0 ? Intent::nooffer : Intent::inform, slot, tracker_.get_value(domain_, slot));
    }
  }

  void serve_venue() {
    if (row_count_ == 0) {
      for (const auto [slot, value] : constraints_) {
        if (value != literal::dontcare) append_item(Intent::nooffer, slot, value);
      }
    } else if (is_request()) {
      answer_requests();
    } else {
      row_count_ == 1 ? describe_only_row() : recommend_row();
    }
  }

  void answer_requests() {
    if (row_count_ == 0) return;
    for (const Item& request : user_turn_) {
      const Value cell = table_[rows_[0]][request.slot];
      append_item(Intent::inform, request.slot, cell == literal::empty ? literal::unknown : cell);
    }
  }

  std::span<const std::uint8_t> draw_first_indexes(std::size_t count, std::size_t total) {
    return draws_.draw_permutation(std::span(permutation_).first(total)).first(count);
  }

  void describe_only_row() {
    const std::span<const Slot> slots = schemas[domain_].get_search_slots();
    if (slots.empty()) return;
    const std::size_t count = 1 + draw_remainder(slots.size());
    for (const std::uint8_t index : draw_first_indexes(count, slots.size())) {
      append_item(Intent::inform, slots[index], table_[rows_[0]][slots[index]]);
    }
  }

  void recommend_row() {
    constexpr SlotSet other_slots{Slot::address, Slot::phone, Slot::postcode, Slot::entrance_fee, Slot::ref};
    draws_.draw_real();  // Unused, as in ConvLab-3.
    append_item(Intent::inform, Slot::choice, literal::make_number(row_count_));
    const std::size_t row = rows_[draw_remainder(row_count_)];
    if (domain_ != Domain::hospital) append_item(Intent::recommend, Slot::name, table_[row][Slot::name]);
    const Columns& columns = table_.get_columns(row);
    const std::size_t count = draw_remainder(3);
    for (const std::uint8_t index : draw_first_indexes(count, columns.size())) {
      const Slot slot = columns[index];
      if (other_slots.contains(slot) || std::ranges::contains(schemas[domain_].get_search_slots(), slot)) {
        append_item(Intent::recommend, slot, table_[row][slot]);
      }
    }
  }

  const Tracker& tracker_;
  Items user_turn_;
  Draws& draws_;
  Turn& turn_;
  Domain domain_;
  const Table& table_;
  ConstraintList constraints_;
  std::array<RowIndex, 128> rows_{};  // Every table but the train's fits.
  std::size_t row_count_ = 0;
  std::array<std::uint8_t, max_columns> permutation_{};
};

}  // namespace

void make_rule_system_turn(const Model& model, const Tracker& tracker, Items user_turn, Draws& draws, Turn& turn) {
  RuleSystem(model, tracker, user_turn, draws, turn).make_turn();
}

}  // namespace dialgym::multiwoz
