// Which runs belong to one entry of a leaderboard, which of them count, and the entry's name.
#pragma once

#include "run_collection.hpp"

namespace dialgym::host::reports {

using RunsBySeed = std::map<std::uint64_t, const RunRecord*>;

// One system with one budget.
struct Entry {
  std::string name;          // Differs from that of any entry that may share a table with it.
  const RunRecord* example;  // Any of its runs, finished or not.
  std::map<Properties, RunsBySeed> runs_by_conditions;
  bool has_own_acts = false;  // In any of its runs.
};

// The entries point into `collection`, whose omissions gain the runs that do not count.
std::vector<Entry> make_entries(RunCollection& collection);

// For each map, "key=value" for its first few properties that are not the same in all of them.
std::vector<std::string> describe_differences(std::span<const Properties> property_maps);
// "key=value", with a checksum or a long value shortened.
std::string format_property(const std::string& key, const std::string& value);
// Does nothing if `item` is empty.
void append_item(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace dialgym::host::reports
