// The C tables of a domain's two classes.
#pragma once

#include <string>
#include <string_view>

#include "../abi/action_sets.h"
#include "../abi/acts.h"
#include "../abi/budget.h"
#include "../abi/clean_target.h"
#include "../abi/corpus.h"
#include "../abi/expert.h"
#include "../abi/heard.h"
#include "../abi/live.h"
#include "../abi/replay.h"
#include "../abi/snapshot.h"
#include "../abi/tracking.h"
#include "../abi/transcript.h"
#include "../domain_types.hpp"
#include "../error.hpp"
#include "../options.hpp"
#include "../rows.hpp"
#include "spec_abi.hpp"

namespace dialgym::detail {

template <class Task, class Env>
struct DomainAbi {
  struct TaskHandle {
    Task task;
    AbiSpec spec{task.spec()};
  };
  struct EnvHandle {
    Env env;
    std::size_t width, action_count;

    View view(dg_view buffers) const { return {{buffers.observation, width}, {buffers.mask, action_count}}; }
  };

  static const TaskHandle& of(const dg_task* task) { return *reinterpret_cast<const TaskHandle*>(task); }
  static EnvHandle& of(dg_env* env) { return *reinterpret_cast<EnvHandle*>(env); }
  static DataFolders of(dg_data_folders data) { return {data.paths, data.paths + data.count}; }
  static Script of(dg_script script) { return {script.seed, {script.actions, script.action_count}}; }
  static dg_outcome to_abi(Outcome outcome) {
    return {outcome.reward, outcome.failure_cause, outcome.done, outcome.success};
  }
  static void write(dg_sink sink, std::string_view text) { sink.write(sink.context, text.data(), text.size()); }

  static constexpr dg_domain_functions functions{
      .size = sizeof(dg_domain_functions),
      .list_tasks =
          [](dg_data_folders data, dg_task_list list, dg_error* error) {
            return guarded(error, [&] {
              for (const TaskEntry& entry : Task::list(of(data))) {
                list.add(list.context, entry.id.c_str(), entry.summary.c_str(), entry.available);
              }
            });
          },
      .open_task =
          [](const char* id, dg_settings settings, dg_data_folders data, dg_task** task, dg_error* error) {
            return guarded(error, [&] {
              *task = reinterpret_cast<dg_task*>(new TaskHandle{Task(id, Settings(settings), of(data))});
            });
          },
      .close_task = [](dg_task* task) { delete &of(task); },
      .spec = [](const dg_task* task) { return of(task).spec.get(); },
      .create_env =
          [](const dg_task* task, dg_env** env, dg_error* error) {
            const dg_task_spec& spec = *of(task).spec.get();
            return guarded(error, [&] {
              *env = reinterpret_cast<dg_env*>(
                  new EnvHandle{Env(of(task).task), spec.observation->width, spec.action_count});
            });
          },
      .destroy_env = [](dg_env* env) { delete &of(env); },
      .reset = [](dg_env* env, std::uint64_t seed, dg_view view,
                  dg_error* error) { return guarded(error, [&] { of(env).env.reset(seed, of(env).view(view)); }); },
      .step =
          [](dg_env* env, std::int32_t action, dg_view view, dg_outcome* outcome, dg_error* error) {
            return guarded(error, [&] { *outcome = to_abi(of(env).env.step(action, of(env).view(view))); });
          },
  };

  static const dg_expert_functions& expert() {
    static constexpr dg_expert_functions table{
        sizeof table, [](dg_env* env, dg_view view, dg_outcome* outcome, std::int32_t* nearest, dg_error* error) {
          return guarded(error, [&] { *outcome = to_abi(of(env).env.expert_step(of(env).view(view), *nearest)); });
        }};
    return table;
  }

  static const dg_heard_functions& heard() {
    static constexpr dg_heard_functions table{
        sizeof table, [](dg_env* env, const dg_heard_item** items, std::size_t* count, dg_error* error) {
          return guarded(error, [&] {
            const std::span<const dg_heard_item> heard = of(env).env.heard();
            *items = heard.data();
            *count = heard.size();
          });
        }};
    return table;
  }

  static const dg_replay_functions& replay() {
    static constexpr dg_replay_functions table{
        sizeof table,
        [](dg_env* env, std::uint64_t seed, dg_error* error) {
          return guarded(error, [&] { of(env).env.begin_replay(seed); });
        },
        [](dg_env* env, const char* act, const dg_hypothesis* nbest, std::size_t count, dg_view view, dg_error* error) {
          return guarded(error, [&] { of(env).env.hear(act, std::span(nbest, count), of(env).view(view)); });
        },
        [](dg_env* env, std::int32_t action, dg_sink act, dg_error* error) {
          return guarded(error, [&] { write(act, of(env).env.reply(action)); });
        }};
    return table;
  }

  static const dg_live_functions& live() {
    static constexpr dg_live_functions table{
        sizeof table,
        [](dg_env* env, std::uint64_t seed, dg_error* error) {
          return guarded(error, [&] { of(env).env.begin_live(seed); });
        },
        [](dg_env* env, const dg_hypothesis* nbest, std::size_t count, bool require_usable, dg_ignored_sink ignored,
           dg_view view, dg_error* error) {
          return guarded(error, [&] {
            of(env).env.hear_live(std::span(nbest, count), require_usable, ignored, of(env).view(view));
          });
        },
        [](const dg_env* env, dg_sink act, dg_end_reason* end_reason, dg_error* error) {
          return guarded(error,
                         [&] { write(act, reinterpret_cast<const EnvHandle*>(env)->env.read_reply(*end_reason)); });
        },
        [](const dg_env* env, const char* slot, dg_sink text, dg_error* error) {
          return guarded(error, [&] { write(text, reinterpret_cast<const EnvHandle*>(env)->env.get_help(slot)); });
        }};
    return table;
  }

  static const dg_snapshot_functions& snapshot() {
    static constexpr dg_snapshot_functions table{
        sizeof table, [](const dg_env* from, dg_env* to, dg_error* error) {
          return guarded(error, [&] { of(to).env = reinterpret_cast<const EnvHandle*>(from)->env; });
        }};
    return table;
  }

  static const dg_clean_target_functions& clean_target() {
    static constexpr dg_clean_target_functions table{
        sizeof table, [](const dg_task* task, dg_script script, float* targets, dg_error* error) {
          const Rows<float> rows(targets, PackedActions{of(script).actions}.count_actions(),
                                 of(task).spec.get()->observation->width);
          return guarded(error, [&] { of(task).task.clean_targets(of(script), rows); });
        }};
    return table;
  }

  static const dg_transcript_functions& transcript() {
    static constexpr dg_transcript_functions table{
        sizeof table, [](const dg_task* task, dg_script script, bool reveal_hidden, dg_sink json, dg_error* error) {
          return guarded(error, [&] { write(json, of(task).task.transcript(of(script), reveal_hidden)); });
        }};
    return table;
  }

  static const dg_corpus_functions& corpus() {
    static constexpr dg_corpus_functions table{
        sizeof table, [](const dg_task* task, bool held_out) { return &of(task).task.corpus(held_out); }};
    return table;
  }

  static const dg_budget_functions& budget() {
    static constexpr dg_budget_functions table{
        sizeof table, [](const dg_task* task) -> dg_budget { return of(task).task.default_budget(); }};
    return table;
  }

  static const dg_action_sets_functions& action_sets() {
    static constexpr dg_action_sets_functions table{
        sizeof table, [](dg_env* env, const std::int32_t* indexes, std::size_t count, dg_view view, dg_outcome* outcome,
                         std::int32_t* nearest, dg_error* error) {
          return guarded(error, [&] {
            *outcome = to_abi(of(env).env.step_set(ActionSet(indexes, count), of(env).view(view), *nearest));
          });
        }};
    return table;
  }

  static const dg_acts_functions& acts() {
    static constexpr dg_acts_functions table{
        sizeof table,
        [](const dg_env* env, const char* act, std::size_t length, dg_error* error) {
          return guarded(
              error, [&] { reinterpret_cast<const EnvHandle*>(env)->env.validate_act(std::string_view(act, length)); });
        },
        [](dg_env* env, const char* act, std::size_t length, dg_view view, dg_outcome* outcome, std::int32_t* nearest,
           dg_error* error) {
          return guarded(error, [&] {
            *outcome = to_abi(of(env).env.step_act(std::string_view(act, length), of(env).view(view), *nearest));
          });
        },
        [](dg_env* env, dg_turn_acts* turn, dg_error* error) {
          return guarded(error, [&] { *turn = of(env).env.read_turn_acts(); });
        },
        [](const dg_task* task, const dg_field* constraints, std::size_t count, dg_row_sink rows, dg_error* error) {
          return guarded(error, [&] { of(task).task.query_database(std::span(constraints, count), rows); });
        }};
    return table;
  }

  static const dg_belief_input_functions& belief_input() {
    static constexpr dg_belief_input_functions table{
        sizeof table,
        [](dg_env* env, dg_view view, dg_error* error) {
          return guarded(error, [&] { of(env).env.set_belief(of(env).view(view)); });
        },
        [](dg_env* env, std::int32_t action, dg_sink act, dg_error* error) {
          return guarded(error, [&] { write(act, of(env).env.resolve_action(action)); });
        }};
    return table;
  }
};

}  // namespace dialgym::detail
