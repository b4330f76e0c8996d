// Asks until few venues match the values last heard, then offers one and answers requests about it.
#include "strategies.hpp"

namespace own_acts {

std::string respond_about_venues(const ListenerInput& input) {
  constexpr std::size_t max_matches = 3;  // No goal has more.
  constexpr std::size_t offered_name = 0;
  const std::string_view heard_type = input.heard_items.front().type;

  Strings values(input.slots.size());
  std::vector<dg_field> constraints;
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = input.slot_values.get_text(index);
    if (values[index].empty() || values[index] == "dontcare") continue;
    constraints.push_back({input.slots[index].name.c_str(), values[index].c_str()});
  }
  const std::vector<Row> rows = input.database.query(constraints);
  if (rows.empty()) {
    Strings items{"name=none"};
    for (const auto [slot, value] : constraints) items.push_back(format_item(slot, value));
    return format_act("inform", items);
  }
  for (std::size_t index = 0; index < values.size() && rows.size() > max_matches; ++index) {
    if (!input.slots[index].is_constraint || !values[index].empty()) continue;
    input.slot_values.set_text(index, "dontcare");  // So that the slot is requested only once.
    return format_act("request", {input.slots[index].name});
  }

  const std::string offered = input.state.get_text(offered_name);
  auto venue = std::ranges::find_if(rows, [&](const Row& row) { return row.at("name") == offered; });
  if (venue != rows.end() && (heard_type == "thankyou" || heard_type == "ack")) return "reqmore()";
  if (venue != rows.end() && heard_type == "reqalts") ++venue;
  if (venue == rows.end()) venue = rows.begin();
  input.state.set_text(offered_name, venue->at("name"));

  Strings slots;
  for (const dg_act_item& item : input.heard_items) {
    if (item.slot != nullptr && venue->contains(item.slot)) slots.emplace_back(item.slot);
  }
  for (const dg_field constraint : constraints) slots.emplace_back(constraint.name);
  return format_venue_inform(*venue, slots);
}

}  // namespace own_acts
