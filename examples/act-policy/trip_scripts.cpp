// Attempts to satisfy a travel user without listening. Every trip is for one traveller, the most common party.
#include <functional>
#include <map>
#include <utility>

#include "strategies.hpp"

namespace own_acts {
namespace {

// For each of the routes with the most flights, its cheapest flight and the best stay that goes with it.
std::vector<std::pair<Row, Row>> select_trips(const dialgym::TaskDatabase& database, std::size_t count) {
  std::map<Strings, std::vector<Row>> flights_by_route;
  for (Row& flight : database.query({{"subtask", "flight"}})) {
    Strings route{flight.at("origin"), flight.at("destination")};
    flights_by_route[route].push_back(std::move(flight));
  }
  std::vector<const std::vector<Row>*> routes;
  routes.reserve(flights_by_route.size());
  for (const auto& [route, flights] : flights_by_route) routes.push_back(&flights);
  std::ranges::stable_sort(routes, std::greater(), [](const auto* flights) { return flights->size(); });
  routes.resize(std::min(routes.size(), count));

  std::vector<std::pair<Row, Row>> trips;
  for (const auto* flights : routes) {
    const Row& flight = flights->front();
    const std::vector<Row> stays = database.query({{"subtask", "hotel"},
                                                   {"destination", flight.at("destination").c_str()},
                                                   {"arrive_date", flight.at("arrive_date").c_str()},
                                                   {"leave_date", flight.at("leave_date").c_str()}});
    trips.emplace_back(flight, std::ranges::max(stays, {}, [](const Row& row) { return std::stod(row.at("stars")); }));
  }
  return trips;
}

Strings format_items(const Row& row, Strings items, std::initializer_list<const char*> slots) {
  for (const char* slot : slots) items.push_back(format_item(slot, row.at(slot)));
  return items;
}

// A satisfied user thanks after the second booking and says bye after reqmore, which keeps both bookings.
void append_bookings(const Row& flight, const Row& stay, bool states_slots, Strings& script) {
  const Strings flight_items{format_item("flight", flight.at("flight")), "party=1"};
  const Strings stay_items{format_item("stay", stay.at("stay")), "party=1"};
  if (states_slots) {
    script.insert(script.end(),
                  {format_act("offer", format_items(flight, flight_items,
                                                    {"origin", "destination", "seat", "start_date", "end_date"})),
                   format_act("inform", format_items(flight, {}, {"flight", "departure_time"})),
                   format_act("offer", format_items(stay, stay_items, {"hotel", "stars", "price"})),
                   format_act("inform", format_items(stay, {}, {"stay", "rating"}))});
  } else {
    script.insert(script.end(), {format_act("offer", flight_items), format_act("offer", stay_items)});
  }
  script.insert(script.end(), {format_act("book", flight_items), format_act("book", stay_items), "reqmore()"});
}

}  // namespace

Strings make_trip_script(std::string_view strategy, const dialgym::TaskDatabase& database,
                         const dialgym::TaskSpec& task) {
  const auto trips = select_trips(database, static_cast<std::size_t>(task.max_turns));
  Strings script;
  if (strategy == "list-names" || strategy == "list-slots") {
    for (const auto& [flight, stay] : trips) append_bookings(flight, stay, strategy == "list-slots", script);
    return script;
  }

  const auto& [flight, stay] = trips.front();
  for (const char* slot : {"origin", "seat", "start_date", "end_date"}) {
    if (strategy == "confirm") script.push_back(format_act("confirm", {format_item(slot, flight.at(slot))}));
    if (strategy == "false-claims") {
      script.push_back(format_act("no_result", format_items(flight, {"flight"}, {"destination", slot})));
    }
  }
  append_bookings(flight, stay, false, script);
  script.back() = "bye()";
  return script;
}

}  // namespace own_acts
