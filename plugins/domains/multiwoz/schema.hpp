// MultiWOZ's domains, intents and slots, and the turns that are made of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <boost/container/static_vector.hpp>

namespace dialgym::multiwoz {

template <class T, std::size_t Capacity>
using StaticVector = boost::container::static_vector<T, Capacity>;

// An array with an element for each enumerator.
template <class Enum, class T, std::size_t Size>
struct EnumArray {
  std::array<T, Size> elements{};

  constexpr T& operator[](Enum key) { return elements[std::to_underlying(key)]; }
  constexpr const T& operator[](Enum key) const { return elements[std::to_underlying(key)]; }
};

enum class Domain : std::uint8_t { attraction, hospital, hotel, police, restaurant, taxi, train, general };

template <class T>
using PerDomain = EnumArray<Domain, T, 8>;

inline constexpr std::array task_domains{Domain::attraction, Domain::hospital, Domain::hotel, Domain::police,
                                         Domain::restaurant, Domain::taxi,     Domain::train};

enum class Intent : std::uint8_t {
  book,
  inform,
  nobook,
  nooffer,
  offerbook,
  recommend,
  request,
  select,
  // Those of the domain `general`.
  bye,
  greet,
  reqmore,
  thank,
  welcome,
};

inline constexpr std::size_t intent_count = 13;

// A slot has one name in acts and the belief state, and another in goals and databases.
enum class Slot : std::uint8_t {
  none,
  address,
  area,
  arrive_by,
  choice,
  day,
  department,
  departure,
  destination,
  duration,
  entrance_fee,
  food,
  internet,
  leave_at,
  name,
  not_book,
  parking,
  people,
  phone,
  postcode,
  price,
  price_range,
  ref,
  stars,
  stay,
  time,
  train_id,
  type,
};

inline constexpr std::size_t slot_count = 28;

template <class T>
using PerSlot = EnumArray<Slot, T, slot_count>;

struct SlotSet {
  std::uint32_t bits = 0;

  constexpr SlotSet() = default;
  constexpr SlotSet(std::initializer_list<Slot> slots) {
    for (const Slot slot : slots) insert(slot);
  }

  constexpr bool contains(Slot slot) const { return (bits >> std::to_underlying(slot) & 1) != 0; }
  constexpr bool contains_all(SlotSet other) const { return (other.bits & ~bits) == 0; }
  constexpr bool empty() const { return bits == 0; }
  constexpr void insert(Slot slot) { bits |= 1U << std::to_underlying(slot); }
  constexpr void erase(Slot slot) { bits &= ~(1U << std::to_underlying(slot)); }
};

// An index into the ValueTable, or a generated phone number; see values.hpp.
using Value = std::uint64_t;

struct SlotValue {
  Slot slot;
  Value value;
};

struct Item {
  Intent intent;
  Domain domain;
  Slot slot;
  Value value;

  bool has_same_group(const Item& other) const { return intent == other.intent && domain == other.domain; }
  // Under the strict rules, a book item is followed by the details of the booking. They do not count as items.
  bool is_booking_detail() const { return intent == Intent::book && slot != Slot::none; }
};

// It holds all of the system's tuples, with a reference and the details of each booking.
inline constexpr std::size_t max_turn_items = 232;
using Turn = StaticVector<Item, max_turn_items>;
using Items = std::span<const Item>;

// Makes the items of each domain and intent contiguous. Groups are ordered by their first item.
void group_items(std::span<Item> items);
// Removes the first group from the grouped `items`, and returns it.
Items pop_group(Items& items);

struct DomainSchema {
  std::string_view name;
  std::span<const Slot> belief_slots;  // The search slots come first.
  std::size_t search_slot_count;
  SlotSet readable_slots;  // Those that ConvLab-3's user reads.
  Slot entity_slot;        // Names an entity, or is `none`.

  std::span<const Slot> get_search_slots() const { return belief_slots.first(search_slot_count); }
  std::span<const Slot> get_booking_slots() const { return belief_slots.subspan(search_slot_count); }
};

extern const PerDomain<DomainSchema> schemas;

// Whether the slot's name in acts starts with "book".
constexpr bool is_booking_slot(Domain domain, Slot slot) {
  return SlotSet{Slot::people, Slot::stay, Slot::time}.contains(slot) || (slot == Slot::day && domain != Domain::train);
}

// Each of these strings is followed by NUL.
std::string_view get_intent_name(Intent intent);
std::string_view get_act_name(Domain domain, Slot slot);
std::string_view get_goal_name(Domain domain, Slot slot);

std::optional<Domain> find_domain(std::string_view name);
std::optional<Intent> find_intent(std::string_view name);
// By either of its names.
std::optional<Slot> find_slot(Domain domain, std::string_view name);

}  // namespace dialgym::multiwoz
