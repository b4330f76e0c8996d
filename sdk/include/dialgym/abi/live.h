// Domain extension: a dialogue with a real user, whose acts come from a recogniser. Needs the extension of replay.h.
//
// Between this `begin`, or that of replay.h, and the next reset, the environment has no simulated user. After each
// `hear`, the host calls a step function of env.h or of any extension. That step makes the system's act, and gives no
// reward. It is done if the act ends the dialogue. After DG_ACTION_WASTE the host steps again, without a `hear`.
#pragma once

#include "replay.h"

#define DG_EXTENSION_LIVE "dialgym.live/1"

typedef int32_t dg_end_reason;
enum {
  DG_END_NONE,  // The dialogue continues.
  DG_END_USER_BYE,
  DG_END_SYSTEM_BYE,
  DG_END_TURN_LIMIT,
};

// Receives each part of an n-best list that is not tracked. `text` is a hypothesis, or one of its items.
typedef struct dg_ignored_sink {
  void* context;
  void (*add)(void* context, size_t hypothesis_index, const char* text, const char* reason);
} dg_ignored_sink;

typedef struct dg_live_functions {
  size_t size;
  // Makes the opening act. The system's random choices are those of the simulated dialogue with this seed.
  dg_status (*begin)(dg_env* env, uint64_t seed, dg_error* error);
  // Tracks the answer to the system's latest act. It ignores what it cannot use, and accepts any number of hypotheses
  // whose scores have any sum. A negative or non-finite score is DG_BAD_INPUT, and changes nothing. With
  // `require_usable`, so is a list of which every hypothesis is ignored.
  dg_status (*hear)(dg_env* env, const dg_hypothesis* nbest, size_t count, bool require_usable, dg_ignored_sink ignored,
                    dg_view view, dg_error* error);
  // Writes the system's latest act, and why the latest step ended the dialogue.
  dg_status (*read_reply)(const dg_env* env, dg_sink act, dg_end_reason* end_reason, dg_error* error);
  // Writes lines of text for a person: the acts that `hear` understands or, unless `slot` is empty, that slot's values.
  dg_status (*write_help)(const dg_env* env, const char* slot, dg_sink text, dg_error* error);
} dg_live_functions;
