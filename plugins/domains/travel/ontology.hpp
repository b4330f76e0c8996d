// The travel domain's subtasks, slots, act types and actions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "dialogue/act.hpp"

namespace dialgym::travel {

using namespace dialogue;

// An exchange is a turn of each speaker, and one decision.
inline constexpr int max_exchanges = 30;

enum Subtask : std::uint8_t { flight, hotel };

inline constexpr std::array subtasks{flight, hotel};
inline constexpr std::array<std::string_view, 2> subtask_names{"flight", "hotel"};

constexpr Subtask other_subtask(Subtask subtask) { return subtask == flight ? hotel : flight; }

namespace slot {
// Constraint slots, requestable slots, the hotel's own slots of the hard settings, and slots that occur only in system
// acts.
enum : SlotId {
  destination,
  origin,
  party,
  start_date,
  end_date,
  budget,
  seat,
  stars,
  amenity,
  departure_time,
  rating,
  hotel_city,
  guests,
  check_in,
  check_out,
  flight_id,
  stay_id,
  hotel_name,
  arrive_date,
  leave_date,
  price,
};
}  // namespace slot

inline constexpr SlotId constraint_count = slot::departure_time;
inline constexpr SlotId user_slot_count = slot::hotel_city;
inline constexpr SlotId hard_user_slot_count = slot::flight_id;
inline constexpr std::array<std::string_view, 21> slot_names{
    "destination", "origin",  "party",          "start_date", "end_date",    "budget",     "seat",
    "stars",       "amenity", "departure_time", "rating",     "hotel_city",  "guests",     "check_in",
    "check_out",   "flight",  "stay",           "hotel",      "arrive_date", "leave_date", "price"};

// For each subtask: the slot that names a row, the one that users ask about, and the constraints that it alone has.
inline constexpr std::array<SlotId, 2> id_slot{slot::flight_id, slot::stay_id};
inline constexpr std::array<SlotId, 2> detail_slot{slot::departure_time, slot::rating};
inline constexpr std::array<SlotSet, 2> exclusive_slots{slot_bit(slot::origin) | slot_bit(slot::seat),
                                                        slot_bit(slot::stars) | slot_bit(slot::amenity)};

inline constexpr SlotSet all_constraints = slot_bit(constraint_count) - 1;
// In the hard settings, the hotel has these instead of `shared_row_slots`, which are then the flight's alone.
inline constexpr SlotSet hotel_tie_slots =
    slot_bit(slot::hotel_city) | slot_bit(slot::guests) | slot_bit(slot::check_in) | slot_bit(slot::check_out);
inline constexpr SlotSet shared_row_slots =
    slot_bit(slot::destination) | slot_bit(slot::party) | slot_bit(slot::start_date) | slot_bit(slot::end_date);
inline constexpr SlotSet hard_constraints = all_constraints | hotel_tie_slots;
// These are never dontcare in a goal.
inline constexpr SlotSet required_slots = slot_bit(slot::destination) | slot_bit(slot::origin) | slot_bit(slot::party) |
                                          slot_bit(slot::hotel_city) | slot_bit(slot::guests);

// False for type_slot and no_slot.
constexpr bool contains_slot(SlotSet slots, SlotId slot) { return slot < max_slots && (slots & slot_bit(slot)) != 0; }

// The slot of GoalConstraints that holds the user's value of `slot`.
constexpr SlotId get_goal_slot(SlotId slot) {
  if (slot == slot::hotel_city) return slot::destination;
  return slot == slot::guests ? SlotId{slot::party} : slot;
}

// Renames slots of GoalConstraints to the hotel's own. It has no bounds on dates, since the flight decides them.
constexpr SlotSet to_hotel_slots(SlotSet slots) {
  return (slots & ~shared_row_slots) | (contains_slot(slots, slot::destination) ? slot_bit(slot::hotel_city) : 0) |
         (contains_slot(slots, slot::party) ? slot_bit(slot::guests) : 0);
}

constexpr SlotSet get_constraint_slots(Subtask subtask) {
  return all_constraints & ~exclusive_slots[other_subtask(subtask)];
}

constexpr SlotSet get_hard_constraint_slots(Subtask subtask) {
  return subtask == flight ? get_constraint_slots(flight)
                           : to_hotel_slots(get_constraint_slots(hotel)) | hotel_tie_slots;
}

// None for a slot that both subtasks share.
constexpr std::optional<Subtask> get_slot_subtask(SlotId slot) {
  for (const Subtask subtask : subtasks) {
    if ((exclusive_slots[subtask] & slot_bit(slot)) != 0 || slot == detail_slot[subtask]) return subtask;
  }
  return std::nullopt;
}

// A value for each constraint; dontcare constrains nothing.
using GoalConstraints = std::array<Value, constraint_count>;

// The same for the slots of the hard settings. The entries of requestable slots are unused.
using SlotValues = std::array<Value, hard_user_slot_count>;

constexpr GoalConstraints to_goal_constraints(const SlotValues& values) {
  GoalConstraints constraints;
  std::ranges::copy_n(values.begin(), constraint_count, constraints.begin());
  return constraints;
}

inline constexpr ActType offer_act{type_names.size()};
inline constexpr ActType book_act{type_names.size() + 1};
inline constexpr ActType suggest_act{type_names.size() + 2};
inline constexpr ActType no_result_act{type_names.size() + 3};
inline constexpr auto act_names = [] {
  std::array<std::string_view, type_names.size() + 4> names;
  std::ranges::copy(std::array<std::string_view, 4>{"offer", "book", "suggest", "no_result"},
                    std::ranges::copy(type_names, names.begin()).out);
  return names;
}();

enum class ActionKind : std::uint8_t { request, confirm, offer, inform, book, suggest, no_result, reqmore, close };

inline constexpr std::array<std::string_view, 9> kind_names{"request", "confirm",   "offer",   "inform", "book",
                                                            "suggest", "no_result", "reqmore", "close"};
inline constexpr std::array<ActType, 9> kind_acts{ActType::request, ActType::confirm, offer_act,
                                                  ActType::inform,  book_act,         suggest_act,
                                                  no_result_act,    ActType::reqmore, ActType::bye};

// `argument` is a slot or a subtask, depending on `kind`.
struct SummaryAction {
  ActionKind kind = ActionKind::reqmore;
  std::uint8_t argument = 0;

  constexpr bool has_slot() const { return kind <= ActionKind::confirm; }
  constexpr bool has_subtask() const { return !has_slot() && kind <= ActionKind::no_result; }
  constexpr Subtask subtask() const { return static_cast<Subtask>(argument); }
  friend constexpr bool operator==(SummaryAction, SummaryAction) = default;
};

inline constexpr auto summary_actions = [] {
  using enum ActionKind;
  std::array<SummaryAction, (2 * constraint_count) + 12> all;
  auto* next = all.begin();
  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    for (const ActionKind kind : {request, confirm}) *next++ = {kind, slot};
  }
  for (const Subtask subtask : subtasks) {
    for (const ActionKind kind : {offer, inform, book, suggest, no_result}) *next++ = {kind, subtask};
  }
  for (const ActionKind kind : {reqmore, close}) *next++ = {kind};
  return all;
}();

constexpr std::int32_t get_action_index(SummaryAction summary_action) {
  return static_cast<std::int32_t>(std::ranges::find(summary_actions, summary_action) - summary_actions.begin());
}

}  // namespace dialgym::travel
