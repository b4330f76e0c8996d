// Domain extension: a dialogue as one line of JSON, in the format of docs/formats.md.
#pragma once

#include "env.h"

#define DG_EXTENSION_TRANSCRIPT "dialgym.transcript/1"

typedef struct dg_transcript_functions {
  size_t size;
  // If the script stops before the dialogue's end, the last turn has no `action` and no `reply`.
  // Unless `reveal_hidden`, the goals and the user's true acts are left out.
  dg_status (*write)(const dg_task* task, dg_script script, bool reveal_hidden, dg_sink json, dg_error* error);
} dg_transcript_functions;
