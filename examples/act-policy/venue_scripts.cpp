// Attempts to satisfy a slot-filling user without listening.
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "strategies.hpp"

namespace own_acts {
namespace {

// A goal that the simulated user may have, with its relative probability.
struct CandidateGoal {
  Strings slots;
  std::vector<std::size_t> matching_rows;
  double weight;
};

// The user draws a value or dontcare for each of three slots, until 2 or 3 rows match.
std::vector<CandidateGoal> enumerate_goals(const std::vector<Row>& rows, const Strings& slots) {
  std::map<std::string, double> choice_counts;
  for (const std::string& slot : slots) {
    std::set<std::string> values{"dontcare"};
    for (const Row& row : rows) values.insert(row.at(slot));
    choice_counts[slot] = static_cast<double>(values.size());
  }
  std::map<Strings, double> weights;  // By the slots that are not dontcare.
  const auto add_triple = [&](const Strings& triple) {
    double weight = 1;
    for (const std::string& slot : triple) weight /= choice_counts[slot];
    for (unsigned pattern = 1; pattern < 1U << triple.size(); ++pattern) {
      Strings concrete;
      for (std::size_t bit = 0; bit < triple.size(); ++bit) {
        if ((pattern >> bit & 1) != 0) concrete.push_back(triple[bit]);
      }
      weights[concrete] += weight;
    }
  };
  if (slots.size() < 3) add_triple(slots);
  for (std::size_t third = 0; third < slots.size(); ++third) {
    for (std::size_t second = 0; second < third; ++second) {
      for (std::size_t first = 0; first < second; ++first) add_triple({slots[first], slots[second], slots[third]});
    }
  }

  std::vector<CandidateGoal> goals;
  for (const auto& [concrete, weight] : weights) {
    std::map<Strings, std::vector<std::size_t>> rows_by_values;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      Strings values;
      for (const std::string& slot : concrete) values.push_back(rows[index].at(slot));
      if (!std::ranges::contains(values, "not available")) rows_by_values[values].push_back(index);
    }
    for (const auto& [values, matches] : rows_by_values) {
      if (matches.size() == 2 || matches.size() == 3) goals.push_back({concrete, matches, weight});
    }
  }
  return goals;
}

// Greedy set cover: each row meets the most probable goals that no earlier row meets.
std::vector<Row> select_rows(const std::vector<Row>& rows, std::vector<CandidateGoal> goals, int count) {
  std::vector<Row> selected;
  while (std::ssize(selected) < count) {
    std::vector<double> gains(rows.size());
    for (const CandidateGoal& goal : goals) {
      for (const std::size_t index : goal.matching_rows) gains[index] += goal.weight;
    }
    const auto best = static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
    std::erase_if(goals, [&](const CandidateGoal& goal) { return std::ranges::contains(goal.matching_rows, best); });
    selected.push_back(rows[best]);
  }
  return selected;
}

// Claims that nothing else matches, which would make the user drop constraints if it believed them.
void append_false_claims(const Row& row, const Strings& constraint_slots, Strings& script) {
  Strings items{"name=none", format_item("name", row.at("name"), "!=")};
  script.insert(script.end(), {"inform(name=none)", format_act("inform", items)});
  // An act with the maximum number of slots may summarise a narrower search, so the task cannot refute it.
  for (const std::string& slot : constraint_slots | std::views::reverse) {
    if (items.size() < max_inform_slots + 2) items.push_back(format_item(slot, "dontcare"));
  }
  script.push_back(format_act("inform", items));
}

}  // namespace

Strings make_venue_script(std::string_view strategy, const dialgym::TaskDatabase& database,
                          const dialgym::TaskSpec& task) {
  Strings constraint_slots, detail_slots;
  for (const dialgym::Slot& slot : task.slots) {
    if (slot.name != "name") (slot.is_constraint ? constraint_slots : detail_slots).push_back(slot.name);
  }
  const std::vector<Row> rows = database.query({});
  const std::vector<CandidateGoal> goals = enumerate_goals(rows, constraint_slots);
  const std::vector<Row> venues = select_rows(rows, goals, task.max_turns);
  std::map<std::string, double> slot_weights;
  for (const CandidateGoal& goal : goals) {
    for (const std::string& slot : goal.slots) slot_weights[slot] += goal.weight;
  }
  std::ranges::stable_sort(constraint_slots, std::greater(), [&](const auto& slot) { return slot_weights[slot]; });

  Strings script;
  if (strategy == "list-names" || strategy == "list-slots") {
    // The user accepts a wrong venue unless a stated value contradicts its goal, so constraint slots come first.
    Strings slots = strategy == "list-slots" ? constraint_slots : Strings();
    if (strategy == "list-slots") slots.append_range(detail_slots);
    for (const Row& venue : venues) script.push_back(format_venue_inform(venue, slots));
    return script;
  }

  const Row& best = venues.front();
  if (strategy == "confirm") {
    for (const std::string& slot : constraint_slots) {
      if (best.at(slot) != "not available") script.push_back(format_act("confirm", {format_item(slot, best.at(slot))}));
    }
  } else if (strategy == "false-claims") {
    script.push_back(format_venue_inform(best, constraint_slots));
    append_false_claims(best, constraint_slots, script);
  }
  for (std::size_t first = 0; first <= detail_slots.size(); first += max_inform_slots) {
    script.push_back(format_venue_inform(best, std::span(detail_slots).subspan(first)));
  }
  script.emplace_back("reqmore()");
  return script;
}

}  // namespace own_acts
