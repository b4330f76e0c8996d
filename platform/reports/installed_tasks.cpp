#include "installed_tasks.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "escaping.hpp"
#include "platform/console/console.hpp"
#include "platform/console/goal_text.hpp"
#include "platform/runtime/results/verification.hpp"
#include "platform/text/text_replay.hpp"
#include "run_reader.hpp"

namespace dialgym::host::reports {
namespace {

SampleDialogue parse_transcript(const Json& transcript, const std::string& label) {
  const std::string outcome =
      transcript.value("success", false) ? "success" : format_value(transcript.value("failure", Json("failure")));
  SampleDialogue dialogue{
      format_text("{}: {}, reward {}", label, outcome, format_value(transcript.value("reward", Json()))),
      format_goal(transcript.value("goal_start", Json())),
      {}};
  for (const Json& turn : transcript.at("turns")) {
    SampleTurn& sample = dialogue.turns.emplace_back();
    const Json user_act = turn.value("user", Json());
    const Json nbest = turn.value("nbest", Json::array());
    sample.user_act = format_value(user_act);
    if (!nbest.empty() && nbest.at(0).at(0) != user_act) sample.misheard_act = format_value(nbest[0][0]);
    if (turn.contains("reply")) sample.system_act = format_value(turn.value("tool_calls", turn["reply"]));
    if (turn.contains("text")) sample.text = format_value(turn["text"]);
  }
  return dialogue;
}

void replay_run(const Task& task, const Json& result, const RunRecord& run, const std::string& entry_name,
                std::vector<SampleDialogue>& dialogues) {
  constexpr std::size_t max_replayed = 500;
  Environment environment(task);
  // With other phrasings than the agent's, the dialogues are shown as acts.
  std::optional<TextInterface> text;
  if (result.contains("text_version") && result["text_version"] != text.emplace(task).spec().version) text.reset();
  bool needs_failure = run.success < 1;
  bool needs_success = run.success > 0;
  for (std::size_t index = 0; index < std::min(run.test_dialogues, max_replayed) && (needs_failure || needs_success);
       ++index) {
    if (!replay_test_dialogue(environment, result, index)) {
      throw BadInput("the stored actions of {} do not replay test dialogue {}", entry_name, index);
    }
    if (!std::exchange(environment.record().success ? needs_success : needs_failure, false)) continue;
    Json transcript = parse_json(task.transcript(environment.script(), true), "the transcript");
    if (text) add_transcript_text(*text, environment.instance(), transcript);
    dialogues.push_back(
        parse_transcript(transcript, format_text("{}, seed {}, dialogue {}", entry_name, run.seed, index)));
  }
}

}  // namespace

std::optional<OptionList> find_changed_options(Registry& registry, const std::string& task_id,
                                               const Overrides& options) {
  try {
    return OptionValues(registry.find_domain(task_id), options).list_changed();
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

Properties get_changed_task_options(Registry& registry, const RunRecord& run) {
  if (run.changed_task_options) return *run.changed_task_options;
  Properties options = run.task_options;
  if (const auto changed = find_changed_options(registry, run.task, options)) {
    std::erase_if(options, [&](const auto& option) {
      return !std::ranges::contains(*changed, option.first, &OptionList::value_type::first);
    });
  }
  return options;
}

bool is_expert_run(Registry& registry, const RunRecord& run) {
  const bool is_builtin = !run.is_remote && !run.system.contains("policy checksum");
  return is_builtin && run.budget.kind == TrainingBudget::Kind::no_training &&
         is_expert_policy(registry, run.system.at("policy"));
}

bool is_task_data_public(Registry& registry, const RunRecord& run) {
  try {
    return Task(registry.find_domain(run.task), run.task, run.task_options).is_data_public();
  } catch (const std::exception&) {
    return false;
  }
}

SampleDialogues replay_sample_dialogues(Registry& registry, std::span<const LeaderboardRow> rows) {
  SampleDialogues samples;
  std::unique_ptr<Task> task;
  for (const LeaderboardRow& row : rows) {
    if (row.runs.front().empty()) continue;
    const RunRecord& run = *row.runs.front().front();
    if (may_be_secret(run.seed)) {
      samples.notices.push_back(row.entry->name + ": not shown, as its seed may be secret.");
      continue;
    }
    try {
      Json result = read_json(run.file);
      // The replay takes its seed from the config, which must not bypass the check above.
      result["config"]["seed"] = run.seed;
      result["config"]["options"]["task"]["on_masked"] = "waste";  // Every entry's actions replay under it.
      if (!task) task = open_result_task(registry, result);
      if (!task->is_data_public()) {
        return {{}, {format_text("Not shown: {} does not declare that its data may be published.", run.task)}};
      }
      replay_run(*task, result, run, row.entry->name, samples.dialogues);
    } catch (const std::exception& error) {
      // The message may quote local paths or the task's data, so it stays off the page.
      log_message("warning: no sample dialogues from {}: {}", make_printable(run.file.native()),
                  make_printable(error.what()));
      samples.notices.push_back(task ? row.entry->name + ": not shown, as its stored actions do not replay."
                                     : "Not shown: the task, at the results' version and with their data, could not be "
                                       "opened where this report was made.");
      if (!task) break;
    }
  }
  return samples;
}

}  // namespace dialgym::host::reports
