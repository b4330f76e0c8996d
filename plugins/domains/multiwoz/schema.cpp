#include "multiwoz/schema.hpp"

#include <algorithm>

namespace dialgym::multiwoz {
namespace {

namespace definitions {

using enum Slot;

constexpr Slot attraction[]{type, name, area};
constexpr Slot hospital[]{department};
constexpr Slot hotel[]{name, area, parking, price_range, stars, internet, type, stay, day, people};
constexpr Slot restaurant[]{food, price_range, name, area, time, day, people};
constexpr Slot taxi[]{leave_at, destination, departure, arrive_by};
constexpr Slot train[]{leave_at, destination, day, arrive_by, departure, people};

constexpr PerDomain<DomainSchema> domain_schemas{{{
    {"attraction", attraction, 3, {address, area, choice, entrance_fee, name, phone, postcode, type}, name},
    {"hospital", hospital, 1, {address, department, phone, postcode}, none},
    {"hotel",
     hotel,
     7,
     {address, area, choice, internet, name, parking, phone, postcode, price_range, ref, stars, type},
     name},
    {"police", {}, 0, {address, name, phone, postcode}, none},
    {"restaurant", restaurant, 4, {address, area, choice, food, name, phone, postcode, price_range, ref}, name},
    {"taxi", taxi, 4, {arrive_by, departure, destination, leave_at, phone, type}, none},
    {"train",
     train,
     5,
     {arrive_by, people, choice, day, departure, destination, duration, leave_at, price, ref, train_id},
     train_id},
    {"general", {}, 0, {}, none},
}}};

}  // namespace definitions

constexpr EnumArray<Intent, std::string_view, intent_count> intent_names{
    {"book", "inform", "nobook", "nooffer", "offerbook", "recommend", "request", "select", "bye", "greet", "reqmore",
     "thank", "welcome"}};

constexpr PerSlot<std::string_view> act_names{
    {"none",        "address",     "area",     "arrive by",    "choice",    "day",      "department",
     "departure",   "destination", "duration", "entrance fee", "food",      "internet", "leave at",
     "name",        "NotBook",     "parking",  "book people",  "phone",     "postcode", "price",
     "price range", "ref",         "stars",    "book stay",    "book time", "train id", "type"}};

constexpr PerSlot<std::string_view> goal_names{
    {"none",       "address",     "area",     "arriveBy",     "choice", "day",      "department",
     "departure",  "destination", "duration", "entrance fee", "food",   "internet", "leaveAt",
     "name",       "NotBook",     "parking",  "people",       "phone",  "postcode", "price",
     "pricerange", "Ref",         "stars",    "stay",         "time",   "trainID",  "type"}};

}  // namespace

constinit const PerDomain<DomainSchema> schemas = definitions::domain_schemas;

void group_items(std::span<Item> items) {
  for (std::size_t end = 1; end < items.size(); ++end) {
    for (std::size_t index = end; index < items.size(); ++index) {
      if (!items[index].has_same_group(items[end - 1])) continue;
      std::rotate(&items[end], &items[index], &items[index] + 1);
      break;
    }
  }
}

Items pop_group(Items& items) {
  std::size_t size = 1;
  while (size < items.size() && items[size].has_same_group(items.front())) ++size;
  return std::exchange(items, items.subspan(size)).first(size);
}

std::string_view get_intent_name(Intent intent) { return intent_names[intent]; }

std::string_view get_act_name(Domain domain, Slot slot) {
  return slot == Slot::day && is_booking_slot(domain, slot) ? "book day" : act_names[slot];
}

std::string_view get_goal_name(Domain domain, Slot slot) {
  return slot == Slot::type && domain == Domain::taxi ? "car type" : goal_names[slot];
}

std::optional<Domain> find_domain(std::string_view name) {
  const auto* found = std::ranges::find(schemas.elements, name, &DomainSchema::name);
  if (found == schemas.elements.end()) return std::nullopt;
  return static_cast<Domain>(found - schemas.elements.begin());
}

std::optional<Intent> find_intent(std::string_view name) {
  const auto* found = std::ranges::find(intent_names.elements, name);
  if (found == intent_names.elements.end()) return std::nullopt;
  return static_cast<Intent>(found - intent_names.elements.begin());
}

std::optional<Slot> find_slot(Domain domain, std::string_view name) {
  for (std::size_t index = 0; index < slot_count; ++index) {
    const auto slot = static_cast<Slot>(index);
    if (name == get_goal_name(domain, slot) || name == get_act_name(domain, slot)) return slot;
  }
  return std::nullopt;
}

}  // namespace dialgym::multiwoz
