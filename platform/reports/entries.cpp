#include "entries.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <dialgym/format.hpp>

namespace dialgym::host::reports {
namespace {

using Runs = std::vector<RunRecord*>;

// Splits `runs` into groups with equal keys, in order of key. Each group keeps the order of `runs`.
std::vector<Runs> group_runs(const Runs& runs, const auto& get_key) {
  std::map<decltype(get_key(*runs.front())), Runs> groups;
  for (RunRecord* run : runs) groups[get_key(*run)].push_back(run);
  std::vector<Runs> result;
  result.reserve(groups.size());
  for (auto& [key, group] : groups) result.push_back(std::move(group));
  return result;
}

// Makes an attempt's number count only the comparable attempts before it. An earlier attempt without a result may
// have been comparable, so it still counts.
void renumber_attempts(const Runs& runs) {
  Runs attempts = runs;
  std::erase_if(attempts, [](const RunRecord* run) { return !run->attempt.counts_incomparable_attempts; });
  const auto get_key = [](const RunRecord& run) { return std::tie(run.origin, run.policy_name, run.task, run.seed); };
  for (Runs& group : group_runs(attempts, get_key)) {
    std::ranges::stable_sort(group, {}, [](const RunRecord* run) { return run->attempt.number; });
    std::map<std::tuple<const Properties&, const Properties&>, std::size_t> comparable_counts;
    for (std::size_t index = 0; index < group.size(); ++index) {
      RunRecord& run = *group[index];
      const std::size_t incomparable_count = index - comparable_counts[{run.conditions, run.system}]++;
      if (incomparable_count < run.attempt.number) run.attempt.number -= incomparable_count;
    }
  }
}

// `runs` are a remote agent's, with the same name, budget, conditions and seed. Removes the copies, and gives an origin
// of its own to an attempt that cannot be a retry of an earlier one.
void separate_remote_agents(Runs& runs, std::vector<Omission>& omissions) {
  std::set<std::tuple<std::size_t, double, double, double>> fingerprints;
  std::set<std::pair<std::string, std::size_t>> attempt_numbers;
  Runs distinct_runs;
  for (RunRecord* run : runs) {
    Attempt& attempt = run->attempt;
    if (!fingerprints.emplace(attempt.number, run->reward, run->turns, run->test_seconds).second) {
      omissions.emplace_back(run->file, "a copy of another result");
      continue;
    }
    const bool is_from_another_key = attempt.key_number == 1 && attempt.number > 1;
    if (is_from_another_key) attempt.number = 1;
    if (is_from_another_key ||
        (!attempt.is_rescorable && !attempt_numbers.emplace(run->origin, attempt.number).second)) {
      run->origin = run->file.parent_path();
    }
    distinct_runs.push_back(run);
  }
  runs = std::move(distinct_runs);
}

// Of two runs of one entry with the same conditions and seed: whether `run` counts instead of `earlier`, which comes
// first by path.
bool takes_precedence(const RunRecord& run, const RunRecord& earlier) {
  if (run.is_finished() != earlier.is_finished()) return run.is_finished();
  if (run.attempt.is_rescorable && earlier.attempt.is_rescorable) return run.attempt.number >= earlier.attempt.number;
  // Rescoring replaces an attempt from a server without keys, but not one from a server with keys.
  if (run.attempt.is_rescorable) return earlier.attempt.key_number == 0;
  if (earlier.attempt.is_rescorable) return run.attempt.key_number > 0;
  return run.attempt.number < earlier.attempt.number;
}

void add_run(Entry& entry, const RunRecord& run, std::vector<Omission>& omissions) {
  if (entry.example == nullptr || (run.is_named_by_suite && !entry.example->is_named_by_suite)) entry.example = &run;
  entry.has_own_acts = entry.has_own_acts || run.has_own_acts;
  const RunRecord*& counted = entry.runs_by_conditions[run.conditions][run.seed];
  const RunRecord* omitted = &run;
  if (counted == nullptr || takes_precedence(run, *counted)) std::swap(counted, omitted);
  if (omitted == nullptr || !omitted->is_finished()) return;
  const char* reason = "another result has the same config and seed";
  if (run.is_remote) {
    reason = counted->attempt.is_rescorable ? "replaced by a later score" : "only an agent's first attempt counts";
  }
  omissions.emplace_back(omitted->file, reason);
}

// Runs with equal system properties are one entry, so that each seed may have its own directory. But two origins that
// both have a score for one test are different systems. The key is such an origin, or empty for all other runs.
std::map<std::string, Entry> split_by_origin(const Runs& runs, std::vector<Omission>& omissions) {
  std::vector<Runs> tests = group_runs(runs, [](const RunRecord& run) { return std::tie(run.seed, run.conditions); });
  std::set<std::string> conflicting_origins;
  for (Runs& test : tests) {
    if (test.front()->is_remote) separate_remote_agents(test, omissions);
    std::set<std::string> origins;
    for (const RunRecord* run : test) {
      if (run->is_finished()) origins.insert(run->origin);
    }
    if (origins.size() > 1) conflicting_origins.merge(origins);
  }
  std::map<std::string, Entry> entries;
  for (const Runs& test : tests) {
    for (const RunRecord* run : test) {
      add_run(entries[conflicting_origins.contains(run->origin) ? run->origin : ""], *run, omissions);
    }
  }
  return entries;
}

// properties[i] identifies entries[i].
void assign_names(std::vector<Entry>& entries, std::vector<Properties> properties) {
  using BudgetKey = std::pair<TrainingBudget::Kind, std::size_t>;
  std::map<std::string, std::map<BudgetKey, std::vector<std::size_t>>> indexes_by_name;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const RunRecord& run = *entries[index].example;
    std::string name = run.encoder_name;
    append_item(name, run.policy_name, " + ");
    if (run.is_remote) name += " (remote)";
    indexes_by_name[name][{run.budget.kind, run.budget.dialogues}].push_back(index);
  }
  for (const auto& [base_name, budgets] : indexes_by_name) {
    for (const auto& [budget, indexes] : budgets) {
      std::vector<Properties> group;
      group.reserve(indexes.size());
      for (const std::size_t index : indexes) group.push_back(std::move(properties[index]));
      std::vector<std::string> details = describe_differences(group);
      std::map<std::string, std::size_t> use_counts;
      for (std::size_t member = 0; member < indexes.size(); ++member) {
        std::string& detail = details[member];
        // These two kinds are listed in the table of every budget.
        if (budgets.size() > 1 && budget.first == TrainingBudget::Kind::no_training) append_item(detail, "no training");
        if (budgets.size() > 1 && budget.first == TrainingBudget::Kind::undeclared) append_item(detail, "no budget");
        const std::string name = detail.empty() ? base_name : format_text("{} [{}]", base_name, detail);
        const std::size_t use_count = ++use_counts[name];
        entries[indexes[member]].name = use_count == 1 ? name : format_text("{} #{}", name, use_count);
      }
    }
  }
}

}  // namespace

std::vector<Entry> make_entries(RunCollection& collection) {
  Runs runs;
  for (RunRecord& run : collection.runs) {
    if (!run.leaks_hidden_state) {
      runs.push_back(&run);
    } else if (run.is_finished()) {
      collection.omissions.emplace_back(run.file, "hidden state reached its decisions");
    }
  }
  renumber_attempts(runs);
  std::vector<Entry> entries;
  std::vector<Properties> properties;
  for (const Runs& system_runs : group_runs(runs, [](const RunRecord& run) { return std::tie(run.system); })) {
    for (auto& [origin, entry] : split_by_origin(system_runs, collection.omissions)) {
      Properties& identity = properties.emplace_back(entry.example->system);
      if (!origin.empty() && !entry.example->is_remote) identity["saved encoder checksum"] = origin;
      if (!origin.empty() && entry.example->is_remote) identity["directory"] = collection.get_display_path(origin);
      entries.push_back(std::move(entry));
    }
  }
  assign_names(entries, std::move(properties));
  return entries;
}

std::vector<std::string> describe_differences(std::span<const Properties> property_maps) {
  constexpr std::size_t max_shown = 3;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> occurrences;
  for (const Properties& properties : property_maps) {
    for (const auto& [key, value] : properties) ++occurrences[{key, value}];
  }
  std::vector<std::string> descriptions;
  for (const Properties& properties : property_maps) {
    std::string& description = descriptions.emplace_back();
    std::size_t difference_count = 0;
    for (const auto& [key, value] : properties) {
      if (occurrences[{key, value}] == property_maps.size()) continue;
      if (++difference_count <= max_shown) append_item(description, format_property(key, value));
    }
    if (difference_count > max_shown) description += ", ...";
  }
  return descriptions;
}

std::string format_property(const std::string& key, const std::string& value) {
  const bool is_checksum = key.ends_with(" checksum") || key.starts_with("data ");
  return format_text("{}={:.{}}", key, value, is_checksum ? 8 : 40);
}

void append_item(std::string& list, std::string_view item, std::string_view separator) {
  if (item.empty()) return;
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace dialgym::host::reports
