// Domain extension: the belief of a second tracker, which hears the user's true acts.
// It is hidden state. It is made from a finished dialogue's script, so no environment or decision can reach it,
// and the host passes it only to an encoder's training.
#pragma once

#include "env.h"

#define DG_EXTENSION_CLEAN_TARGET "dialgym.clean_target/1"

typedef struct dg_clean_target_functions {
  size_t size;
  // Writes one observation for each action of the script: the clean one at the time of that decision.
  dg_status (*write)(const dg_task* task, dg_script script, float* targets, dg_error* error);
} dg_clean_target_functions;
