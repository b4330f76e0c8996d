// The summary actions of the hard settings.
#pragma once

#include <array>
#include <bit>
#include <string>

#include "travel/ontology.hpp"

namespace dialgym::travel::hard {

// The first kinds are those of ActionKind.
enum class Kind : std::uint8_t {
  request,
  confirm,
  offer,
  inform,
  book,
  suggest,
  no_result,
  reqmore,
  close,
  carry_over,
  alternative,
};

// The slots whose value follows from the other subtask.
inline constexpr SlotSet carried_slots = slot_bit(slot::destination) | slot_bit(slot::party) | hotel_tie_slots;

// `argument` is a slot, a subtask or 0, depending on `kind`.
struct Action {
  Kind kind = Kind::reqmore;
  std::uint8_t argument = 0;

  constexpr bool has_slot() const { return kind <= Kind::confirm || kind == Kind::carry_over; }
  constexpr bool has_subtask() const {
    return !has_slot() && kind != Kind::suggest && kind != Kind::reqmore && kind != Kind::close;
  }
  constexpr Subtask subtask() const { return static_cast<Subtask>(argument); }
  friend constexpr bool operator==(Action, Action) = default;
};

inline constexpr auto actions = [] {
  using enum Kind;
  std::array<Action, (2 * std::popcount(hard_constraints)) + std::popcount(carried_slots) + 12> all;
  auto* next = all.begin();
  for (SlotSet remaining = hard_constraints; remaining != 0;) {
    const SlotId slot = pop_first_slot(remaining);
    for (const Kind kind : {request, confirm}) *next++ = {kind, slot};
    if (contains_slot(carried_slots, slot)) *next++ = {carry_over, slot};
  }
  for (const Subtask subtask : subtasks) {
    for (const Kind kind : {offer, inform, book, no_result}) *next++ = {kind, subtask};
  }
  *next++ = {alternative, flight};
  for (const Kind kind : {suggest, reqmore, close}) *next++ = {kind};
  return all;
}();

constexpr std::int32_t get_action_index(Action action) {
  return static_cast<std::int32_t>(std::ranges::find(actions, action) - actions.begin());
}

// An action on a shared slot becomes one on the flight's slot.
constexpr Action convert_action(SummaryAction action) {
  return {static_cast<Kind>(action.kind), action.kind == ActionKind::suggest ? std::uint8_t{0} : action.argument};
}

inline std::string get_kind_name(Kind kind) {
  if (kind <= Kind::close) return std::string(kind_names[std::to_underlying(kind)]);
  return kind == Kind::carry_over ? "carry_over" : "alternative";
}

inline std::string get_action_name(Action action) {
  std::string name = get_kind_name(action.kind);
  if (action.has_slot()) name.append("_").append(slot_names[action.argument]);
  if (action.has_subtask()) name.append("_").append(subtask_names[action.argument]);
  return name;
}

}  // namespace dialgym::travel::hard
