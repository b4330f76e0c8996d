// Domain extension: the domain's handcrafted policy, which makes full acts and ignores the mask.
// It decides from what the system heard alone. Only the `handcrafted` plugin and corpus collection reach it.
#pragma once

#include "env.h"

#define DG_EXTENSION_EXPERT "dialgym.expert/1"

typedef struct dg_expert_functions {
  size_t size;
  // As the domain's step. Also names the summary action nearest to the act made; the mask may forbid that one.
  dg_status (*step)(dg_env* env, dg_view view, dg_outcome* outcome, int32_t* nearest_action, dg_error* error);
} dg_expert_functions;
