// Tasks for the tests of full acts and of supplied beliefs.
#pragma once

#include <string>
#include <vector>

#include "test_environment.hpp"

namespace dialgym::slot_filling {

inline TaskSource find_source(std::string_view id) { return find_task(id, get_data_directories()); }

// Few rows and seven constraint slots, so that lists are often exhausted with more accepted slots than an act states.
// It has shared names, a name without a row, unknown cells, and characters that acts must quote.
inline TaskSource make_irregular_source(std::string_view setting) {
  TaskSource source = find_source("demo/" + std::string(setting));
  const Strings names{"joe's", R"(the "a, b" (c\d))", "crêpes & co", "x=y!=z", "“quoted”", "a\\", "none)", "no row"};
  const Strings notes{"", " padded ", "Two\nLines", "none", "dontcare", "not available", "?", "caf\xe9 \\\"", "a,b)"};
  source.id = "irregular/" + std::string(setting);
  DomainData& data =
      source.data = {.type = "thing", .informable = {{"name", names}}, .requestable = {"name", "Note 1"}};
  for (const char* slot : {"a", "b", "c", "d", "e", "größe", "near"}) {
    data.informable.push_back({slot, {"none", "'1'", "2, 3"}});
    data.system_requestable.emplace_back(slot);
    data.requestable.emplace_back(slot);
  }
  Random random(1);
  for (std::size_t index = 0; index < 18; ++index) {
    Strings& row = data.rows.emplace_back(Strings{names[index % (names.size() - 1)], notes[index % notes.size()]});
    while (row.size() < data.requestable.size()) {
      row.push_back(random.chance(0.05) ? not_available_text : data.informable.back().values[random.below(3)]);
    }
  }
  return source;
}

// With and without masks, on every data set that is installed.
inline std::vector<TaskSource> list_test_sources() {
  std::vector<TaskSource> sources{make_irregular_source("env4"), make_irregular_source("ser30")};
  for (const TaskEntry& entry : list_tasks(get_data_directories())) {
    if (entry.available && (entry.id.ends_with("/env4") || entry.id.ends_with("/env6"))) {
      sources.push_back(find_source(entry.id));
    }
  }
  return sources;
}

}  // namespace dialgym::slot_filling
