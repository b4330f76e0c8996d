// The Env ABI. A domain opens tasks; a task is immutable, and makes environments; an environment runs one
// dialogue at a time. A dialogue depends on its seed and its actions alone, on every machine.
#pragma once

#include "base.h"
#include "options.h"
#include "spec.h"

typedef struct dg_task dg_task;
typedef struct dg_env dg_env;

// Where to look for data, best first.
typedef struct dg_data_folders {
  size_t count;
  const char* const* paths;
} dg_data_folders;

typedef struct dg_task_list {
  void* context;
  // A task whose data is missing is listed too; opening it fails with the command that gets the data.
  void (*add)(void* context, const char* id, const char* summary, bool available);
} dg_task_list;

// Actions that are no index into the spec's.
enum {
  DG_ACTION_WASTE = -1,   // Costs a turn, counts toward the limit, and changes nothing else.
  DG_ACTION_EXPERT = -2,  // The domain's own policy decides; see expert.h.
};

// Where an environment writes what the system sees. It writes every entry, after the last step too.
typedef struct dg_view {
  float* observation;
  uint8_t* mask;  // 1 for each allowed action, otherwise 0. Until the dialogue ends, at least one is allowed.
} dg_view;

typedef struct dg_outcome {
  float reward;
  int32_t failure_cause;  // Index into the spec's causes when done and not a success, otherwise DG_NONE.
  bool done;
  bool success;
} dg_outcome;

typedef struct dg_domain_functions {
  size_t size;
  dg_status (*list_tasks)(dg_data_folders data, dg_task_list list, dg_error* error);
  dg_status (*open_task)(const char* id, dg_settings settings, dg_data_folders data, dg_task** task, dg_error* error);
  void (*close_task)(dg_task* task);                 // After its environments are destroyed.
  const dg_task_spec* (*spec)(const dg_task* task);  // Lives as long as the task.

  dg_status (*create_env)(const dg_task* task, dg_env** env, dg_error* error);
  void (*destroy_env)(dg_env* env);
  // Starts a dialogue, and runs it up to the system's first decision.
  dg_status (*reset)(dg_env* env, uint64_t seed, dg_view view, dg_error* error);
  // The host passes only allowed actions and DG_ACTION_WASTE, and none once the dialogue is done.
  dg_status (*step)(dg_env* env, int32_t action, dg_view view, dg_outcome* outcome, dg_error* error);
} dg_domain_functions;

// A dialogue, whole or begun. Playing it again gives everything else, so nothing is recorded while it runs.
typedef struct dg_script {
  uint64_t seed;
  size_t action_count;     // Of words; an index is one word. See action.h for a task that takes sets or acts.
  const int32_t* actions;  // May hold DG_ACTION_WASTE and DG_ACTION_EXPERT.
} dg_script;
