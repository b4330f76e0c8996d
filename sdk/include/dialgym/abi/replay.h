// Domain extension: the system's half of an environment, fed by a recording or a person, not the simulated user.
// Acts are text, as in transcripts. One that cannot be read is DG_BAD_INPUT, and changes nothing.
#pragma once

#include "env.h"

#define DG_EXTENSION_REPLAY "dialgym.replay/1"

typedef struct dg_hypothesis {
  const char* act;
  double score;
} dg_hypothesis;

typedef struct dg_replay_functions {
  size_t size;
  // Takes the place of reset. The seed serves the choices that replies leave to chance.
  dg_status (*begin)(dg_env* env, uint64_t seed, dg_error* error);
  // Tracks one turn: the system's act, then what was heard in answer. An empty `system_act` is the opening act.
  dg_status (*hear)(dg_env* env, const char* system_act, const dg_hypothesis* nbest, size_t count, dg_view view,
                    dg_error* error);
  // Executes an allowed action or DG_ACTION_EXPERT, and writes the full act.
  dg_status (*reply)(dg_env* env, int32_t action, dg_sink act, dg_error* error);
} dg_replay_functions;
