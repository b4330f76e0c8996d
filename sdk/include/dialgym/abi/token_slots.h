// Task extension, in dg_task_spec.extensions: the slots that a corpus's tokens without an action refer to, so that a
// policy need not parse their names. It has no functions.
#pragma once

#include "base.h"

#define DG_EXTENSION_TOKEN_SLOTS "dialgym.token_slots/1"

typedef struct dg_token_slot {
  const char* token_name;  // As in the corpus's vocabulary.
  int32_t slot;            // Index into the spec's slots.
} dg_token_slot;

// The task owns it. A token that is not listed has no slot.
typedef struct dg_token_slots {
  size_t size;
  size_t count;
  const dg_token_slot* entries;
} dg_token_slots;
