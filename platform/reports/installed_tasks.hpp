// What a report needs from the plugins on this machine. They are found by id among the installed plugins,
// never by a path in a result.
#pragma once

#include "leaderboard.hpp"
#include "platform/runtime/loader/options.hpp"
#include "platform/runtime/loader/registry.hpp"

namespace dialgym::host::reports {

struct SampleTurn {
  std::string user_act;
  std::optional<std::string> misheard_act, system_act;
  std::optional<std::string> text;  // What an agent in text mode read. `system_act` is then its tool calls.
};

struct SampleDialogue {
  std::string title;  // The entry, seed, dialogue number, outcome and reward.
  std::string goal;
  std::vector<SampleTurn> turns;
};

struct SampleDialogues {
  std::vector<SampleDialogue> dialogues;
  std::vector<std::string> notices;  // Why dialogues are missing.
};

// Those of `options` that differ from the task's own. Empty if no installed domain has that task and those options.
std::optional<OptionList> find_changed_options(Registry& registry, const std::string& task_id,
                                               const Overrides& options);

// The options of the run's task that differ from the task's own. All its options if neither the result nor an
// installed domain says which those are.
Properties get_changed_task_options(Registry& registry, const RunRecord& run);

bool is_expert_run(Registry& registry, const RunRecord& run);

// False also if the run's task cannot be opened.
bool is_task_data_public(Registry& registry, const RunRecord& run);

// The first success and the first failure of each row, replayed from the stored actions. None for a task whose data
// is not public, or for a seed that may be secret.
SampleDialogues replay_sample_dialogues(Registry& registry, std::span<const LeaderboardRow> rows);

}  // namespace dialgym::host::reports
