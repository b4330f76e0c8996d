#include "travel/act_rules.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <dialgym/error.hpp>

#include "dialogue/act_text.hpp"
#include "travel/hard/search.hpp"
#include "travel/search.hpp"
#include "travel/system_acts.hpp"

namespace dialgym::travel {
namespace {

bool has_concrete_value(Item item) { return item.value != dontcare && item.value < unknown_value && !item.negated; }

// The subtask of the item without a value in no_result(flight,...) or no_result(stay,...).
std::optional<Subtask> find_no_result_subtask(const Act& act) {
  for (const Subtask subtask : subtasks) {
    if (std::ranges::contains(act.items, Item(id_slot[subtask]))) return subtask;
  }
  return std::nullopt;
}

class ActValidator {
 public:
  ActValidator(const Act& act, const Database& database, const BookingState& bookings, bool is_hard)
      : act_(act),
        database_(database),
        bookings_(bookings),
        is_hard_(is_hard),
        type_name_(act_names[std::to_underlying(act.type)]) {}

  void validate() const {
    const auto* const kind = std::ranges::find(kind_acts, act_.type);
    if (kind == kind_acts.end()) {
      throw BadInput(
          "{} is not a system act; expected request, confirm, offer, inform, book, suggest, no_result, reqmore or bye",
          type_name_);
    }
    switch (static_cast<ActionKind>(kind - kind_acts.begin())) {
      case ActionKind::request:
        return validate_question(false, false, "request(SLOT)");
      case ActionKind::confirm:
        return validate_question(true, false, "confirm(SLOT=VALUE)");
      case ActionKind::suggest:
        return is_hard_ ? validate_no_items() : validate_question(true, true, "suggest(SLOT!=VALUE)");
      case ActionKind::offer:
        return validate_offer();
      case ActionKind::inform:
      case ActionKind::book:
        return validate_selection_act();
      case ActionKind::no_result:
        return validate_no_result();
      case ActionKind::reqmore:
      case ActionKind::close:
        return validate_no_items();
    }
  }

 private:
  std::string to_text(const Act& act) const { return format_act(act, database_.vocabulary(), act_names); }

  void validate_no_items() const {
    if (!act_.items.empty()) throw BadInput("{} has {} items; expected none", type_name_, act_.items.size());
  }

  void validate_question(bool has_value, bool negated, std::string_view form) const {
    const Item item = act_.items.size() == 1 ? act_.items.front() : Item();
    if (!contains_slot(is_hard_ ? hard_constraints : all_constraints, item.slot) || item.has_value() != has_value ||
        item.negated != negated) {
      throw BadInput("expected {} with exactly one item, where SLOT is a constraint slot", form);
    }
  }

  void validate_offer() const {
    Act full_offer;
    make_offer(database_, find_subtask(act_).value_or(flight), {act_.items[0].value, act_.items[1].value}, full_offer);
    if (is_hard_) rename_hotel_slots(full_offer);
    for (const Item& item : act_.items) {
      if (!std::ranges::contains(full_offer.items, item) || std::ranges::contains(act_.items.data(), &item, item)) {
        throw BadInput("{} is repeated, or is not one of the items of {}", format_item(item, database_.vocabulary()),
                       to_text(full_offer));
      }
    }
  }

  // An inform or a booking, of which each selection has exactly one form.
  void validate_selection_act() const {
    const std::optional<Subtask> subtask = find_subtask(act_);
    if (!subtask || !has_concrete_value(act_.items.front())) {
      throw BadInput("{} must name a flight or a stay of the database", type_name_);
    }
    const Selection& selection = bookings_[*subtask];
    const std::string& name = get_row_name(*subtask, act_.items.front().value);
    if (selection.row != act_.items.front().value) {
      throw BadInput("{} names {}, which is not the latest {} offer; offer it first", type_name_, name,
                     subtask_names[*subtask]);
    }
    if (act_.type == book_act && selection.booked) throw BadInput("{} is already booked", name);
    Act expected;
    act_.type == book_act ? make_booking(*subtask, selection, expected)
                          : make_detail_inform(database_, *subtask, selection, expected);
    if (is_hard_) rename_hotel_slots(expected);
    if (act_ != expected) throw BadInput("expected exactly the items of {}", to_text(expected));
  }

  void validate_no_result() const {
    const std::optional<Subtask> subtask = find_no_result_subtask(act_);
    const SlotSet allowed = is_hard_ ? get_hard_constraint_slots(subtask.value_or(flight)) : all_constraints;
    const SlotId city = is_hard_ ? hard::city_slot[subtask.value_or(flight)] : SlotId{slot::destination};
    SlotValues values{};
    std::size_t stated_count = 0;
    for (const Item item : act_.items) {
      if (!contains_slot(allowed, item.slot) || !has_concrete_value(item) || values[item.slot] != dontcare) continue;
      values[item.slot] = item.value;
      ++stated_count;
    }
    if (!subtask || stated_count + 1 != act_.items.size() || values[city] == dontcare) {
      throw BadInput(
          "expected no_result(flight,SLOT=VALUE,...) or no_result(stay,SLOT=VALUE,...), with the {}, each "
          "constraint slot{} at most once, and no dontcare",
          slot_names[city], is_hard_ ? " of that subtask" : "");
    }
    if (!is_hard_) return validate_no_trip(*subtask, values);
    if (const RowId match = hard::search_rows(database_, *subtask, values).cheapest; match != no_row) {
      throw BadInput("no_result is false: {} meets its constraints", get_row_name(*subtask, match));
    }
  }

  void validate_no_trip(Subtask subtask, const SlotValues& values) const {
    const SearchResult matches(database_, to_goal_constraints(values));
    if (matches.has_no_result(subtask)) return;
    if (matches.trips > 0) {
      throw BadInput("no_result is false: the trip {} with {} meets its constraints",
                     get_row_name(flight, matches.best[flight]), get_row_name(hotel, matches.best[hotel]));
    }
    throw BadInput("no_result is false: {} meets its constraints, and it is the {} that has no match",
                   get_row_name(subtask, matches.best[subtask]), subtask_names[other_subtask(subtask)]);
  }

  const std::string& get_row_name(Subtask subtask, RowId id) const {
    return database_.vocabulary().slots[id_slot[subtask]].text(id);
  }

  const Act& act_;
  const Database& database_;
  const BookingState& bookings_;
  bool is_hard_;
  std::string_view type_name_;
};

}  // namespace

void order_selection_items(Act& act) {
  const auto move_item = [&](std::ptrdiff_t index, auto... slots) {
    const auto found = std::ranges::find_if(
        act.items, [&](Item item) { return ((item.slot == slots) || ...) && has_concrete_value(item); });
    if (found == act.items.end()) return false;
    std::iter_swap(act.items.begin() + index, found);
    return true;
  };
  const bool has_row = move_item(0, slot::flight_id, slot::stay_id);
  if ((act.type == offer_act || act.type == book_act) && !(has_row && move_item(1, slot::party, slot::guests))) {
    throw BadInput("{} needs a flight or a stay of the database, and a party", act_names[std::to_underlying(act.type)]);
  }
}

void check_system_act(Act& act, const Database& database, const BookingState& bookings, bool is_hard) {
  order_selection_items(act);
  ActValidator(act, database, bookings, is_hard).validate();
}

Subtask get_act_subtask(const Act& act) {
  return (act.type == no_result_act ? find_no_result_subtask(act) : find_subtask(act)).value_or(flight);
}

SummaryAction find_nearest_summary_action(const Act& act) {
  SummaryAction action{static_cast<ActionKind>(std::ranges::find(kind_acts, act.type) - kind_acts.begin())};
  if (action.has_slot()) {
    action.argument = act.items.front().slot;
  } else if (action.kind == ActionKind::suggest) {
    action.argument = get_slot_subtask(act.items.front().slot).value_or(flight);
  } else if (action.has_subtask()) {
    action.argument = get_act_subtask(act);
  }
  return action;
}

}  // namespace dialgym::travel
