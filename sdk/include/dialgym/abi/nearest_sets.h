// Domain extension, for a multi-binary task: the set of actions that best describes each step of a dialogue. It gives
// a learner the whole turn of an expert's step or of a full act. Without it, that set has only the nearest action.
#pragma once

#include "env.h"

#define DG_EXTENSION_NEAREST_SETS "dialgym.nearest_sets/1"

typedef struct dg_nearest_sets_functions {
  size_t size;
  // `flags` is zeroed, and has a row for each action of the script and a column for each action of the task. Writes 1
  // for each member of a step's set. The mask of that step allows every member.
  dg_status (*write)(const dg_task* task, dg_script script, uint8_t* flags, dg_error* error);
} dg_nearest_sets_functions;
