// Domain extension: steps of a task whose spec has `is_multi_binary`. Such a task takes a set of its actions at each
// step. The domain's own step function still takes DG_ACTION_WASTE, and an index as a set of one.
#pragma once

#include "env.h"

#define DG_EXTENSION_ACTION_SETS "dialgym.action_sets/1"

typedef struct dg_action_sets_functions {
  size_t size;
  // As the domain's step. The indexes ascend, the mask allows each, and there may be none.
  // Also names the one action that best describes the set.
  dg_status (*step)(dg_env* env, const int32_t* indexes, size_t count, dg_view view, dg_outcome* outcome,
                    int32_t* nearest_action, dg_error* error);
} dg_action_sets_functions;
