#include "leaderboard.hpp"

#include <algorithm>
#include <iterator>

#include <dialgym/format.hpp>

namespace dialgym::host::reports {
namespace {

using BudgetKind = TrainingBudget::Kind;

constexpr std::string_view undeclared_note = "budget undeclared, so not ranked";

// An entry's runs under one set of test conditions.
struct EntryRuns {
  const Entry* entry;
  const RunsBySeed* runs;

  const TrainingBudget& budget() const { return entry->example->budget; }
};

// The seeds of a table's entries. An entry with an undeclared budget has no effect on the others.
class SeedCoverage {
 public:
  explicit SeedCoverage(std::span<const EntryRuns> members) {
    for (const EntryRuns& member : members) {
      if (member.budget().kind == BudgetKind::undeclared) continue;
      for (const auto& [seed, run] : *member.runs) {
        if (++entry_counts_[seed] == 2) shared_seeds_.insert(seed);
      }
    }
    std::vector<std::size_t> all_counts;
    std::vector<std::size_t> learner_counts;
    for (const EntryRuns& member : members) {
      if (member.budget().kind != BudgetKind::undeclared) all_counts.push_back(count_paired_seeds(member));
      if (member.budget().is_declared()) learner_counts.push_back(all_counts.back());
    }
    for (std::vector<std::size_t>* counts : {&all_counts, &learner_counts}) {
      std::ranges::sort(*counts);
      if (!counts->empty()) min_seed_count_ = std::min(min_seed_count_, (*counts)[(counts->size() - 1) / 2]);
    }
    // However many trials there are, they do not lower the requirement once two entries meet it.
    if (all_counts.size() > 1 && all_counts[all_counts.size() - 2] >= full_seed_count &&
        (learner_counts.empty() || learner_counts.back() >= full_seed_count)) {
      min_seed_count_ = full_seed_count;
    }
  }

  // Those that two or more entries have.
  const std::set<std::uint64_t>& shared_seeds() const { return shared_seeds_; }

  // For a rank: 3, or the median entry's count if that is lower. A trial with one seed would tie with every entry of a
  // full evaluation, and so widen all its rank ranges.
  std::size_t min_seed_count() const { return min_seed_count_; }

  // Whether another entry has this seed of `member`.
  bool is_paired(const EntryRuns& member, std::uint64_t seed) const {
    return member.budget().kind == BudgetKind::undeclared ? entry_counts_.contains(seed) : shared_seeds_.contains(seed);
  }

  std::size_t count_paired_seeds(const EntryRuns& member) const {
    std::size_t count = 0;
    for (const auto& [seed, run] : *member.runs) count += is_paired(member, seed) ? 1UZ : 0UZ;
    return count;
  }

 private:
  static constexpr std::size_t full_seed_count = 3;

  std::map<std::uint64_t, std::size_t> entry_counts_;
  std::set<std::uint64_t> shared_seeds_;
  std::size_t min_seed_count_ = full_seed_count;
};

void add_note(LeaderboardRow& row, std::string_view note) { append_item(row.note, note, "; "); }

std::string list_missing_seeds(const RunsBySeed& runs, const std::set<std::uint64_t>& shared_seeds) {
  constexpr std::size_t max_listed = 10;
  std::set<std::uint64_t> missing;
  for (const auto& [seed, run] : runs) {
    if (!run->is_finished()) missing.insert(seed);
  }
  std::size_t added_count = 0;
  for (auto seed = shared_seeds.begin(); seed != shared_seeds.end() && added_count <= max_listed; ++seed) {
    if (!runs.contains(*seed) && missing.insert(*seed).second) ++added_count;
  }
  std::string list;
  std::size_t listed_count = 0;
  for (const std::uint64_t seed : missing) {
    if (++listed_count > max_listed) return list + ", ...";
    append_item(list, may_be_secret(seed) ? "(secret)" : std::to_string(seed));
  }
  return list;
}

// Notes how the scores were obtained, and withholds the rank where they cannot be compared.
void check_provenance(LeaderboardRow& row) {
  bool is_retry = false;
  bool has_masked_actions = false;
  std::size_t key_attempt = 0;
  for (const RunRecord* run : row.runs.front()) {
    const Attempt& attempt = run->attempt;
    is_retry = is_retry || (attempt.number > 1 && !attempt.is_rescorable);
    has_masked_actions = has_masked_actions || run->masked_action_count > 0;
    if (attempt.key_number > attempt.number) key_attempt = std::max(key_attempt, attempt.key_number);
  }
  if (is_retry) add_note(row, "not its first attempt");
  if (key_attempt > 0) add_note(row, format_text("attempt {} of its key", key_attempt));
  if (has_masked_actions) add_note(row, format_text("{}=waste", on_masked_option));
  const RunRecord& example = *row.entry->example;
  if (example.budget.kind == BudgetKind::undeclared) {
    add_note(row, undeclared_note);
  } else if (example.is_remote) {
    add_note(row, example.budget.is_declared() ? "budget self-declared" : "declares no training");
  }
  if (is_retry || example.budget.kind == BudgetKind::undeclared) row.is_rankable = false;
}

LeaderboardRow make_row(const EntryRuns& member, const SeedCoverage& coverage) {
  LeaderboardRow row{.entry = member.entry, .runs = {{}}};
  // Without a few extra seeds, its means are over the same test dialogues as the other entries'.
  const bool skips_unpaired_seeds = 2 * coverage.count_paired_seeds(member) > member.runs->size();
  std::size_t skipped_count = 0;
  bool has_failed_run = false;  // Its other runs would be a biased sample.
  for (const auto& [seed, run] : *member.runs) {
    if (!run->is_finished()) {
      has_failed_run = has_failed_run || run->status == RunStatus::failed || run->status == RunStatus::damaged;
    } else if (skips_unpaired_seeds && !coverage.is_paired(member, seed)) {
      ++skipped_count;
    } else {
      row.runs.front().push_back(run);
    }
  }
  row.run_count = row.runs.front().size();
  row.expected_run_count = std::max(coverage.shared_seeds().size(), member.runs->size() - skipped_count);
  row.is_rankable = row.run_count > 0 && row.run_count + skipped_count >= coverage.min_seed_count() && !has_failed_run;
  if (const std::string missing = list_missing_seeds(*member.runs, coverage.shared_seeds()); !missing.empty()) {
    add_note(row, "lacks seed " + missing);
  }
  if (skipped_count > 0) add_note(row, format_text("other seeds ({}) not scored", skipped_count));
  check_provenance(row);
  return row;
}

std::string format_training_tasks(const TrainingBudget& budget) {
  return budget.training_tasks.empty() ? "" : " on " + budget.training_tasks;
}

std::string describe_budget_and_options(const Leaderboard& leaderboard) {
  const TrainingBudget& budget = leaderboard.budget;
  std::string text = budget.kind == BudgetKind::undeclared ? "undeclared budget" : "no training";
  if (budget.is_declared())
    text = format_text("{} training dialogues{}", budget.dialogues, format_training_tasks(budget));
  append_item(text, format_text("{} test dialogues", leaderboard.example->test_dialogues));
  append_item(text, leaderboard.changed_options);
  if (leaderboard.is_for_own_acts) append_item(text, "own acts or tracker");
  return text;
}

// One for each declared budget. Entries without one are listed in all of them.
void add_task_leaderboards(std::span<const EntryRuns> all_members, bool is_for_own_acts,
                           const std::string& changed_options, const std::string& differences,
                           std::vector<Leaderboard>& leaderboards) {
  if (all_members.empty()) return;
  std::map<TrainingBudget, std::vector<EntryRuns>> members_by_budget;
  std::vector<EntryRuns> common_members;
  for (const EntryRuns& member : all_members) {
    (member.budget().is_declared() ? members_by_budget[member.budget()] : common_members).push_back(member);
  }
  if (members_by_budget.empty()) {
    const auto is_undeclared = [](const EntryRuns& member) { return member.budget().kind == BudgetKind::undeclared; };
    const bool all_undeclared = std::ranges::all_of(common_members, is_undeclared);
    members_by_budget[{all_undeclared ? BudgetKind::undeclared : BudgetKind::no_training}];
  }
  const RunRecord* example = all_members.front().runs->begin()->second;
  for (auto& [budget, members] : members_by_budget) {
    members.insert(members.end(), common_members.begin(), common_members.end());
    Leaderboard leaderboard{.title = example->task,
                            .changed_options = changed_options,
                            .example = example,
                            .budget = budget,
                            .is_for_own_acts = is_for_own_acts};
    leaderboard.description = describe_budget_and_options(leaderboard);
    append_item(leaderboard.description, differences);
    const SeedCoverage coverage(members);
    for (const EntryRuns& member : members) leaderboard.rows.push_back(make_row(member, coverage));
    leaderboards.push_back(std::move(leaderboard));
  }
}

// The entries of the table for summary actions, or of that for own acts. The domain's expert is in both.
std::vector<EntryRuns> select_members(std::span<const EntryRuns> members, bool is_for_own_acts,
                                      const RunQueries& queries) {
  const auto belongs = [&](const EntryRuns& member) { return member.entry->has_own_acts == is_for_own_acts; };
  std::vector<EntryRuns> selected;
  if (std::ranges::none_of(members, belongs)) return selected;
  for (const EntryRuns& member : members) {
    if (belongs(member) || (is_for_own_acts && queries.is_expert(*member.entry->example))) selected.push_back(member);
  }
  return selected;
}

std::vector<Leaderboard> make_task_leaderboards(std::span<const Entry> entries, const RunQueries& queries) {
  std::map<Properties, std::vector<EntryRuns>> members_by_conditions;
  for (const Entry& entry : entries) {
    for (const auto& [conditions, runs] : entry.runs_by_conditions) {
      members_by_conditions[conditions].emplace_back(&entry, &runs);
    }
  }
  // By task and changed options. Within such a group, only the other conditions distinguish the tables.
  std::map<std::pair<std::string, std::string>, std::vector<Properties>> variants;
  for (const auto& [conditions, members] : members_by_conditions) {
    const RunRecord& example = *members.front().runs->begin()->second;
    std::string changed_options;
    for (const auto& [key, value] : queries.get_changed_options(example)) {
      const auto checksum = conditions.find(key + " checksum");  // A file option's path is not published.
      if (checksum != conditions.end()) {
        append_item(changed_options, format_property(checksum->first, checksum->second));
      } else if (key != on_masked_option) {
        append_item(changed_options, format_property(key, value));
      }
    }
    variants[{example.task, changed_options}].push_back(conditions);
  }
  std::vector<Leaderboard> leaderboards;
  for (const auto& [task_and_options, conditions] : variants) {
    std::vector<Properties> undescribed = conditions;
    for (Properties& properties : undescribed) properties.erase("test dialogues");
    const std::vector<std::string> differences = describe_differences(undescribed);
    for (std::size_t index = 0; index < conditions.size(); ++index) {
      for (const bool is_for_own_acts : {false, true}) {
        add_task_leaderboards(select_members(members_by_conditions.at(conditions[index]), is_for_own_acts, queries),
                              is_for_own_acts, task_and_options.second, differences[index], leaderboards);
      }
    }
  }
  return leaderboards;
}

// Single-task leaderboards, in their order.
using TaskSet = std::vector<const Leaderboard*>;

Leaderboard combine_leaderboards(const TaskSet& tasks, const std::string& differences) {
  Leaderboard combined{.title = format_text("{} tasks", tasks.size()),
                       .changed_options = tasks.front()->changed_options,
                       .example = tasks.front()->example,
                       .task_count = tasks.size(),
                       .budget = tasks.front()->budget,
                       .is_for_own_acts = tasks.front()->is_for_own_acts};
  std::map<const Entry*, LeaderboardRow> rows;
  std::map<const Entry*, std::size_t> rankable_task_counts;
  std::string titles;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Leaderboard& task = *tasks[index];
    append_item(titles, task.title);
    for (const LeaderboardRow& task_row : task.rows) {
      LeaderboardRow& row = rows[task_row.entry];
      row.runs.resize(tasks.size());
      row.runs[index] = task_row.runs.front();
      row.run_count += task_row.run_count;
      row.expected_run_count += task_row.expected_run_count;
      if (task_row.is_rankable) ++rankable_task_counts[task_row.entry];
    }
  }
  std::size_t max_expected_count = 0;
  for (const auto& [entry, row] : rows) max_expected_count = std::max(max_expected_count, row.expected_run_count);
  for (auto& [entry, row] : rows) {
    row.entry = entry;
    row.is_rankable = rankable_task_counts[entry] == tasks.size();
    if (std::ranges::any_of(row.runs, [](const auto& runs) { return runs.empty(); })) {
      row.expected_run_count = max_expected_count;
    }
    if (entry->example->budget.kind == BudgetKind::undeclared) {
      add_note(row, undeclared_note);
    } else if (!row.is_rankable) {
      add_note(row, format_text("ranked on {} of the tasks", rankable_task_counts[entry]));
    }
    combined.rows.push_back(std::move(row));
  }
  combined.description = describe_budget_and_options(combined);
  append_item(combined.description, differences);
  append_item(combined.description, titles, "; ");
  return combined;
}

// The sets of tasks that entries have scores on, and their intersection, so that one entry's extra task does not take
// the combined table from the others.
std::vector<TaskSet> select_task_sets(const TaskSet& tasks) {
  constexpr std::size_t max_task_sets = 8;
  std::map<const Entry*, TaskSet> tasks_by_entry;
  for (const Leaderboard* task : tasks) {
    for (const LeaderboardRow& row : task->rows) {
      if (row.run_count > 0) tasks_by_entry[row.entry].push_back(task);
    }
  }
  std::map<TaskSet, std::size_t> entry_counts;
  for (auto& [entry, task_set] : tasks_by_entry) {
    // A task that occurs twice, with other data or another version, has no single score to average.
    std::map<std::string_view, std::size_t> title_counts;
    for (const Leaderboard* task : task_set) ++title_counts[task->title];
    std::erase_if(task_set, [&](const Leaderboard* task) { return title_counts[task->title] > 1; });
    if (task_set.size() > 1) ++entry_counts[task_set];
  }
  if (entry_counts.empty()) return {};
  TaskSet intersection = tasks;
  std::size_t total_entry_count = 0;
  for (const auto& [task_set, entry_count] : entry_counts) {
    TaskSet shared_tasks;
    std::ranges::set_intersection(intersection, task_set, std::back_inserter(shared_tasks));
    intersection = std::move(shared_tasks);
    total_entry_count += entry_count;
  }
  if (intersection.size() > 1) entry_counts[intersection] = total_entry_count;

  std::vector<TaskSet> task_sets;
  task_sets.reserve(entry_counts.size());
  for (const auto& [task_set, entry_count] : entry_counts) task_sets.push_back(task_set);
  std::ranges::stable_sort(task_sets, std::greater{},
                           [&](const TaskSet& task_set) { return entry_counts[task_set] * task_set.size(); });
  task_sets.resize(std::min(task_sets.size(), max_task_sets));
  return task_sets;
}

std::vector<Leaderboard> make_multi_task_leaderboards(std::span<const Leaderboard> task_leaderboards) {
  std::map<std::string, std::map<Properties, TaskSet>> experiments_by_description;
  for (const Leaderboard& leaderboard : task_leaderboards) {
    experiments_by_description[describe_budget_and_options(leaderboard)][get_experiment_settings(leaderboard)]
        .push_back(&leaderboard);
  }
  std::vector<Leaderboard> leaderboards;
  for (const auto& [description, experiments] : experiments_by_description) {
    std::vector<Properties> settings;
    for (const auto& [experiment_settings, tasks] : experiments) settings.push_back(experiment_settings);
    const std::vector<std::string> differences = describe_differences(settings);
    for (std::size_t index = 0; index < settings.size(); ++index) {
      for (const TaskSet& tasks : select_task_sets(experiments.at(settings[index]))) {
        leaderboards.push_back(combine_leaderboards(tasks, differences[index]));
      }
    }
  }
  return leaderboards;
}

}  // namespace

std::vector<Leaderboard> make_leaderboards(std::span<const Entry> entries, const RunQueries& queries) {
  std::vector<Leaderboard> task_leaderboards = make_task_leaderboards(entries, queries);
  std::vector<Leaderboard> leaderboards = make_multi_task_leaderboards(task_leaderboards);
  std::ranges::move(task_leaderboards, std::back_inserter(leaderboards));
  return leaderboards;
}

Properties get_experiment_settings(const Leaderboard& leaderboard) {
  Properties settings = leaderboard.example->conditions;
  std::erase_if(settings, [](const auto& property) {
    return !property.first.starts_with("task.") && property.first != "test dialogues";
  });
  const TrainingBudget& budget = leaderboard.budget;
  settings["budget"] = budget.kind == BudgetKind::undeclared ? "undeclared" : "none";
  if (budget.is_declared()) settings["budget"] = std::to_string(budget.dialogues) + format_training_tasks(budget);
  if (leaderboard.is_for_own_acts) settings["own acts"] = "true";
  return settings;
}

}  // namespace dialgym::host::reports
