// The checks of a domain's extensions. Each extension's header in abi/ states its contract.
#include <cmath>

#include <nlohmann/json.hpp>

#include <dialgym/abi/clean_target.h>
#include <dialgym/abi/snapshot.h>
#include <dialgym/abi/text.h>
#include <dialgym/abi/transcript.h>
#include <dialgym/policy.hpp>

#include "action_checks.hpp"
#include "domain_checks.hpp"
#include "guarded_buffer.hpp"
#include "platform/runtime/env/environment.hpp"
#include "text_checks.hpp"

namespace dialgym::host {
namespace {

bool is_none_or_index(std::int32_t index, std::size_t count) {
  return index == DG_NONE || (index >= 0 && std::cmp_less(index, count));
}

void check_expert(const Task& task, const Trace& trace) {
  const Trace expert_trace = ProbeEnv(task).record_trace(trace.seed, DG_ACTION_EXPERT);
  for (const TimeStep& step : std::span(expert_trace.steps).subspan(1)) {
    if (step.nearest_action == DG_NONE || !is_none_or_index(step.nearest_action, task.spec().actions.size())) {
      task.plugin().throw_contract_error(
          format_text("returned nearest_action {} from the expert's step, expected 0..{}", step.nearest_action,
                      task.spec().actions.size() - 1));
    }
  }
  Environment(task).play(expert_trace.seed, expert_trace.actions);
  ProbeEnv(task).replay_trace(expert_trace, "under the expert");
}

void check_heard(const Task& task, const Trace& trace) {
  Environment environment(task);
  environment.reset(trace.seed);
  for (std::size_t turn = 0; turn < trace.actions.size(); ++turn) {
    for (const dg_heard_item& item : environment.heard()) {
      if (item.rank < DG_NONE || !is_none_or_index(item.slot, task.spec().slots.size()) ||
          !is_none_or_index(item.entry, task.spec().observation.width) || !std::isfinite(item.score)) {
        task.plugin().throw_contract_error(
            format_text("returned an invalid heard item: rank {}, slot {}, entry {} and score {}", item.rank, item.slot,
                        item.entry, item.score));
      }
    }
    environment.step(trace.actions[turn]);
    if (!std::ranges::equal(environment.observation(), trace.steps[turn + 1].observation)) {
      task.plugin().throw_contract_error("returned a different observation after its heard acts were read");
    }
  }
}

void check_snapshot(const Task& task, const Trace& trace) {
  const std::size_t middle = trace.actions.size() / 2;
  ProbeEnv original(task);
  ProbeEnv copy(task);
  original.replay_trace(trace, "before it was copied", middle);
  copy.reset(trace.seed + 1);
  task.plugin().call(task.extension<dg_snapshot_functions>(DG_EXTENSION_SNAPSHOT)->copy, original.handle(),
                     copy.handle());
  original.replay_steps(trace, middle, SIZE_MAX, "after it was copied");
  original.reset(trace.seed + 2);
  copy.replay_steps(trace, middle, SIZE_MAX, "in a copy");
}

void check_clean_target(const Task& task, const Trace& trace) {
  const auto compute_targets = [&] {
    const std::size_t width = task.spec().observation.width;
    GuardedBuffer<float> rows(trace.actions.size() * width);
    task.plugin().call(task.extension<dg_clean_target_functions>(DG_EXTENSION_CLEAN_TARGET)->write, task.handle(),
                       to_abi(trace.script()), rows.data());
    return rows.read_checked("the clean targets", width);
  };
  const std::vector<float> expected = compute_targets();
  task.plugin().require_finite(expected, "a clean target");
  if (compute_targets() != expected)
    task.plugin().throw_contract_error("returned different clean targets for the same script");
}

void check_transcript(const Task& task, const Trace& trace) {
  for (const bool reveal_hidden : {false, true}) {
    for (const std::size_t length : {trace.actions.size() / 2, trace.actions.size()}) {
      const Script script{trace.seed, std::span(trace.actions).first(length)};
      const std::string text = task.transcript(script, reveal_hidden);
      const Json json = parse_json(text, "its transcript");
      if (text.contains('\n') || !json.contains("turns") || !json["turns"].is_array()) {
        task.plugin().throw_contract_error("returned a transcript that is not one line with a list of `turns`");
      }
      const auto has_true_act = [](const Json& turn) { return turn.contains("user"); };
      if (!reveal_hidden && (json.contains("goal_start") || json.contains("goal_end") ||
                             std::ranges::any_of(json["turns"], has_true_act))) {
        task.plugin().throw_contract_error("revealed the user's goal or true acts with reveal_hidden = false");
      }
      if (task.transcript(script, reveal_hidden) != text)
        task.plugin().throw_contract_error("returned different transcripts for the same script");
    }
  }
}

bool rejects_malformed_act(Environment& environment) {
  constexpr dg_hypothesis malformed{")(=,", 1};
  try {
    environment.hear(malformed.act, std::span(&malformed, 1));
    return false;
  } catch (const BadInput&) {
    return true;
  }
}

void check_replay(const Task& task, const Trace& trace) {
  Environment environment(task);
  environment.begin_replay(trace.seed);
  if (!rejects_malformed_act(environment)) task.plugin().throw_contract_error("accepted a malformed act");
  // Acts are the domain's own text, so only its transcripts can supply valid ones.
  if (!task.has(DG_EXTENSION_TRANSCRIPT)) return;
  const Json transcript = parse_json(task.transcript(trace.script(), false), "its transcript");
  Random random(trace.seed);
  for (const Json& turn : transcript.at("turns")) {
    std::vector<dg_hypothesis> nbest;
    for (const Json& entry : turn.at("nbest")) {
      nbest.push_back({entry.at(0).get_ref<const std::string&>().c_str(), entry.at(1).get<double>()});
    }
    environment.hear(turn.at("system").get<std::string>(), nbest);
    if (environment.reply(random_action(environment.mask(), random)).empty())
      task.plugin().throw_contract_error("returned an empty reply");
  }
}

void check_corpus(const Task& task, const Trace& /*trace*/) {
  for (const bool held_out : {false, true}) {
    const dg_corpus* corpus = task.corpus(held_out);
    if (corpus == nullptr) continue;
    const std::span offsets(corpus->offsets, corpus->sequence_count + 1);
    const auto is_token = [&](std::int32_t token) { return token >= 0 && std::cmp_less(token, corpus->token_count); };
    const auto has_action = [&](dg_token token) { return is_none_or_index(token.action, task.spec().actions.size()); };
    if (!std::ranges::is_sorted(offsets) || !std::ranges::all_of(std::span(corpus->tokens, offsets.back()), is_token) ||
        !std::ranges::all_of(std::span(corpus->vocabulary, corpus->token_count), has_action)) {
      task.plugin().throw_contract_error("returned a corpus with an offset, a token or an action out of range");
    }
  }
}

void check_budget(const Task& task, const Trace& /*trace*/) { task.default_budget(); }

struct ExtensionCheck {
  const char* id;
  void (*check)(const Task&, const Trace&);
  std::size_t dialogue_count;
  const char* fix;
};

constexpr ExtensionCheck extension_checks[]{
    {DG_EXTENSION_EXPERT, check_expert, 50,
     "The expert's step has the contract of any step, and returns one of the task's actions."},
    {DG_EXTENSION_HEARD, check_heard, 50,
     "Return indexes into the spec or DG_NONE, and finite scores; reading must change nothing."},
    {DG_EXTENSION_SNAPSHOT, check_snapshot, 50,
     "Copy all of a dialogue's state, its random generator too, and share none of it with the original."},
    {DG_EXTENSION_CLEAN_TARGET, check_clean_target, 50,
     "Write a finite observation for each action, from the script alone."},
    {DG_EXTENSION_TRANSCRIPT, check_transcript, 10,
     "Write one line of JSON from the script alone, with goals and true acts only if reveal_hidden."},
    {DG_EXTENSION_REPLAY, check_replay, 10,
     "Parse the acts of the domain's own transcripts, and throw BadInput for a malformed one."},
    {DG_EXTENSION_ACTION_SETS, check_action_sets, 50,
     "Take any set of allowed actions, the empty one too, and an index as a set of one."},
    {DG_EXTENSION_ACTS, check_acts, 50,
     "Accept the act of every summary action, with the same effect, and throw BadInput for a malformed act or query."},
    {DG_EXTENSION_TEXT, check_text, 20,
     "Render a turn from its acts and the seed alone, convert each act to calls that make it again, and throw BadInput "
     "for an invalid argument."},
    {DG_EXTENSION_BELIEF_INPUT, check_belief_input, 50,
     "Clamp and normalise any finite belief, and resolve every allowed action to a valid act."},
    {DG_EXTENSION_CORPUS, check_corpus, 1,
     "Return nondecreasing offsets, tokens that index the vocabulary, and actions that the task has or DG_NONE."},
    {DG_EXTENSION_BUDGET, check_budget, 1, "Return at most 10,000,000 training and 1 to 2,000,000 test dialogues."},
};

}  // namespace

void check_extensions(const Task& task, std::span<const Trace> traces, const CheckReporter& reporter) {
  for (const ExtensionCheck& extension : extension_checks) {
    if (!task.has(extension.id)) continue;
    reporter.run_check(extension.id, extension.fix, [&] {
      for (const Trace& trace : traces.first(extension.dialogue_count)) extension.check(task, trace);
    });
  }
}

}  // namespace dialgym::host
