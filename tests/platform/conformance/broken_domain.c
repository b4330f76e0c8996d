// Action 0 continues, action 1 ends the dialogue, and the observation is a number drawn again at each turn.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <dialgym/abi/clean_target.h>
#include <dialgym/abi/corpus.h>
#include <dialgym/abi/expert.h>
#include <dialgym/abi/heard.h>
#include <dialgym/abi/replay.h>
#include <dialgym/abi/snapshot.h>
#include <dialgym/abi/transcript.h>

#include "broken.h"

enum { turn_limit = 6 };

struct dg_env {
  uint64_t state;
  int turns;
};

static dg_status list_tasks(dg_data_folders, dg_task_list list, dg_error*) {
  list.add(list.context, "broken/one", "", true);
  if (has_defect("bad id")) list.add(list.context, "no-setting", "", true);
  return DG_OK;
}

static dg_status open_task(const char*, dg_settings, dg_data_folders, dg_task** task, dg_error*) {
  *task = malloc(1);
  return DG_OK;
}

static const dg_task_spec* spec(const dg_task*) {
  static const dg_layout observation = {.size = sizeof observation, .width = 2};
  static const dg_action actions[] = {{"ask", "ask", DG_NONE, DG_NONE}, {"bye", "bye", DG_NONE, DG_NONE}};
  static const dg_task_spec task = {.size = sizeof task,
                                    .id = "broken/one",
                                    .max_turns = turn_limit,
                                    .observation = &observation,
                                    .action_count = 2,
                                    .actions = actions};
  return &task;
}

static dg_status create_env(const dg_task*, dg_env** env, dg_error*) {
  *env = calloc(1, sizeof **env);
  return DG_OK;
}

static dg_env* get_state(dg_env* env) {
  static dg_env shared;
  return has_defect("shared state") ? &shared : env;
}

static void write_view(const dg_env* env, dg_view view) {
  view.observation[0] = has_defect("nan") ? NAN : copy_through_scratch((float)(env->state >> 48));
  if (!has_defect("short")) view.observation[1] = has_defect("unseeded call") ? (float)draw_unseeded() : 0;
  if (has_defect("overrun")) view.observation[2] = 0;
  view.mask[0] = !has_defect("empty mask");
  if (!has_defect("short mask")) view.mask[1] = !has_defect("empty mask") && env->state >> 63;
}

static dg_status reset(dg_env* env, uint64_t seed, dg_view view, dg_error*) {
  env = get_state(env);
  *env = (dg_env){.state = seed + (has_defect("stale state") ? env->state : 0)};
  write_view(env, view);
  return DG_OK;
}

static dg_status step(dg_env* env, int32_t action, dg_view view, dg_outcome* outcome, dg_error*) {
  inject_defect_in("call");
  env = get_state(env);
  const bool wasted = action == DG_ACTION_WASTE;
  if (!wasted || has_defect("waste changes state")) env->state = (env->state * 6364136223846793005U) + 1;
  if (!wasted || !has_defect("waste is not counted")) ++env->turns;
  *outcome = (dg_outcome){.reward = has_defect("nan reward") ? NAN : -1,
                          .failure_cause = has_defect("unknown cause") ? 3 : DG_NONE,
                          .done = action == 1 || (env->turns == turn_limit && !has_defect("endless"))};
  if (!outcome->done || !has_defect("no last view")) write_view(env, view);
  return DG_OK;
}

static void close_task(dg_task* task) { free(task); }
static void destroy_env(dg_env* env) { free(env); }

static dg_status expert_step(dg_env* env, dg_view view, dg_outcome* outcome, int32_t* nearest, dg_error* error) {
  *nearest = has_defect("bad nearest action") ? 2 : 0;
  return step(env, 0, view, outcome, error);
}

static dg_status read_heard(dg_env* env, const dg_heard_item** items, size_t* count, dg_error*) {
  static const dg_heard_item heard[] = {{"inform", 0, DG_NONE, 1, 1}, {"inform", 0, DG_NONE, 2, 1}};
  if (has_defect("heard changes state")) env->state += 1;
  *items = heard;
  *count = has_defect("bad entry") ? 2 : 1;
  return DG_OK;
}

static dg_status copy(const dg_env* from, dg_env* to, dg_error*) {
  to->turns = from->turns;
  if (!has_defect("partial copy")) to->state = from->state;
  return DG_OK;
}

static dg_status write_targets(const dg_task*, dg_script script, float* targets, dg_error*) {
  const size_t count = 2 * (script.action_count + has_defect("one target too many"));
  for (size_t index = 0; index < count; ++index)
    targets[index] = has_defect("unseeded targets") ? (float)draw_unseeded() : 0;
  return DG_OK;
}

static dg_status write_transcript(const dg_task*, dg_script, bool reveal_hidden, dg_sink json, dg_error*) {
  const char* text = reveal_hidden || has_defect("reveals the goal")
                         ? "{\"goal_start\": 1, \"turns\": []}"
                         : "{\"turns\": [{\"system\": \"hello()\", \"nbest\": [[\"hello()\", 1]]}]}";
  json.write(json.context, text, strlen(text) - has_defect("not json"));
  return DG_OK;
}

static dg_status begin(dg_env*, uint64_t, dg_error*) { return DG_OK; }

static dg_status hear(dg_env* env, const char* act, const dg_hypothesis*, size_t, dg_view view, dg_error* error) {
  if (strcmp(act, "hello()") != 0 && !has_defect("accepts any act"))
    return set_error(error, DG_BAD_INPUT, "no such act");
  write_view(env, view);
  return DG_OK;
}

static dg_status reply(dg_env*, int32_t, dg_sink act, dg_error*) {
  if (!has_defect("no reply")) act.write(act.context, "bye()", 5);
  return DG_OK;
}

static const dg_corpus* get_corpus(const dg_task*, bool) {
  static const dg_token vocabulary[] = {{"ask", 0}, {"bye", 1}};
  static const size_t offsets[] = {0, 2};
  static const int32_t tokens[] = {0, 1};
  static const dg_corpus corpora[] = {{sizeof(dg_corpus), 2, vocabulary, 1, offsets, tokens},
                                      {sizeof(dg_corpus), 1, vocabulary, 1, offsets, tokens}};
  return &corpora[has_defect("unknown token")];
}

#define TABLE(type, ...) &(const type){sizeof(type), __VA_ARGS__}

static const dg_extension extensions[] = {{DG_EXTENSION_EXPERT, TABLE(dg_expert_functions, expert_step)},
                                          {DG_EXTENSION_HEARD, TABLE(dg_heard_functions, read_heard)},
                                          {DG_EXTENSION_SNAPSHOT, TABLE(dg_snapshot_functions, copy)},
                                          {DG_EXTENSION_CLEAN_TARGET, TABLE(dg_clean_target_functions, write_targets)},
                                          {DG_EXTENSION_TRANSCRIPT, TABLE(dg_transcript_functions, write_transcript)},
                                          {DG_EXTENSION_REPLAY, TABLE(dg_replay_functions, begin, hear, reply)},
                                          {DG_EXTENSION_CORPUS, TABLE(dg_corpus_functions, get_corpus)}};

dg_plugin broken_domain = {.size = sizeof(dg_plugin),
                           .kind = DG_PLUGIN_DOMAIN,
                           .id = "broken-domain",
                           .version = "1",
                           .summary = "",
                           .functions = TABLE(dg_domain_functions, list_tasks, open_task, close_task, spec, create_env,
                                              destroy_env, reset, step),
                           .extension_count = sizeof extensions / sizeof *extensions,
                           .extensions = extensions};
