// Searches for a trip that meets the values last heard, offers its flight and its stay, and books both.
#include <array>
#include <limits>
#include <optional>

#include "strategies.hpp"

namespace own_acts {
namespace {

using Trip = std::array<Row, 2>;  // A flight and a stay.

struct TripSearch {
  std::optional<Trip> trip;
  bool has_flight = false;
};

// Queries test equality, so bounds are checked here. Dates compare as text.
TripSearch find_trip(const dialgym::TaskDatabase& database, const Row& goal) {
  const auto get_value = [&](const char* slot) { return goal.contains(slot) ? goal.at(slot).c_str() : "dontcare"; };
  const int unit_budget = goal.contains("budget") ? std::stoi(goal.at("budget")) / std::stoi(goal.at("party"))
                                                  : std::numeric_limits<int>::max();
  TripSearch search;
  for (const Row& flight : database.query(
           {{"destination", get_value("destination")}, {"origin", get_value("origin")}, {"seat", get_value("seat")}})) {
    const int remaining = unit_budget - std::stoi(flight.at("price"));
    if (remaining < 0 || (goal.contains("start_date") && flight.at("start_date") < goal.at("start_date")) ||
        (goal.contains("end_date") && flight.at("end_date") > goal.at("end_date"))) {
      continue;
    }
    search.has_flight = true;
    for (const Row& stay : database.query({{"subtask", "hotel"},
                                           {"destination", get_value("destination")},
                                           {"arrive_date", flight.at("arrive_date").c_str()},
                                           {"leave_date", flight.at("leave_date").c_str()}})) {
      if (std::stoi(stay.at("price")) <= remaining &&
          (!goal.contains("stars") || std::stod(stay.at("stars")) >= std::stod(goal.at("stars"))) &&
          (!goal.contains("amenity") || stay.at(goal.at("amenity")) == "true")) {
        search.trip = {flight, stay};
        return search;
      }
    }
  }
  return search;
}

}  // namespace

std::string respond_about_trips(const ListenerInput& input) {
  constexpr std::array id_slots{"flight", "stay"};
  constexpr std::array detail_slots{"departure_time", "rating"};
  constexpr std::size_t first_offered = 0, first_booked = 2;  // Indexes into input.state, with one for each subtask.

  Row goal;
  for (std::size_t index = 0; index < input.slots.size(); ++index) {
    const std::string value = input.slot_values.get_text(index);
    if (!value.empty() && value != "dontcare") goal[input.slots[index].name] = value;
  }
  for (const char* slot : {"destination", "origin", "party"}) {
    if (!goal.contains(slot)) return format_act("request", {slot});
  }
  const auto [trip, has_flight] = find_trip(input.database, goal);
  if (!trip) {
    Strings items{has_flight ? "stay" : "flight"};
    for (const auto& [slot, value] : goal) items.push_back(format_item(slot, value));
    return format_act("no_result", items);
  }

  const dg_act_item& heard = input.heard_items.front();
  std::array<std::string, 2> selections;
  for (std::size_t subtask = 0; subtask < selections.size(); ++subtask) {
    const std::string id = format_item(id_slots[subtask], (*trip)[subtask].at(id_slots[subtask]));
    selections[subtask] = id + ',' + format_item("party", goal.at("party"));
    if (input.state.get_text(first_offered + subtask) != selections[subtask]) {
      input.state.set_text(first_offered + subtask, selections[subtask]);
      input.state.set_text(first_booked + subtask, "");
      return format_act("offer", {selections[subtask]});
    }
    if (heard.slot != nullptr && std::string_view(heard.slot) == detail_slots[subtask]) {
      return format_act("inform", {id, format_item(heard.slot, (*trip)[subtask].at(heard.slot))});
    }
  }
  for (std::size_t subtask = 0; subtask < selections.size(); ++subtask) {
    if (!input.state.get_text(first_booked + subtask).empty()) continue;
    input.state.set_text(first_booked + subtask, selections[subtask]);
    return format_act("book", {selections[subtask]});
  }
  return std::string_view(heard.type) == "thankyou" ? "bye()" : "reqmore()";
}

}  // namespace own_acts
