// Encoder extension: a belief tracker that replaces the task's own. Domain extension: acting on its belief.
//
// At each turn the host calls the encoder's track, the domain's set_belief, and then the encoder's encode on the
// completed observation. It converts the policy's action to a full act with resolve_action, and steps by that act, so
// the dialogue replays without the encoder. The features of such an encoder must keep their meaning as it trains: the
// policy keeps what it has observed, and no dialogue is encoded again.
#pragma once

#include "encoder.h"
#include "env.h"

#define DG_EXTENSION_TRACKING "dialgym.tracking/1"
#define DG_EXTENSION_BELIEF_INPUT "dialgym.belief_input/1"

typedef struct dg_tracking_functions {
  size_t size;
  // `beliefs` starts as a copy of the batch's observations. Overwrite the entries that you estimate, with finite
  // values. The batch's `features` is NULL, and its `memory` is the one that encode gets next.
  dg_status (*track)(const dg_encoder* encoder, const dg_encoder_batch* batch, float* beliefs, dg_error* error);
} dg_tracking_functions;

// Needs the extension of acts.h.
typedef struct dg_belief_input_functions {
  size_t size;
  // Reads the entries of the observation that a tracker estimates, clamps them to 0..1 and normalises each
  // distribution. Then writes the whole view for that belief, database features and mask included. The belief holds
  // until the next turn. The task's own tracker is not changed, and still makes the next observation.
  dg_status (*set_belief)(dg_env* env, dg_view view, dg_error* error);
  // After set_belief: writes the valid full act that an allowed action or DG_ACTION_EXPERT means under that belief.
  dg_status (*resolve_action)(dg_env* env, int32_t action, dg_sink act, dg_error* error);
} dg_belief_input_functions;
