// Domain extension: the system's last act and the n-best list that answered it. Neither is hidden.
#pragma once

#include "env.h"

#define DG_EXTENSION_HEARD "dialgym.heard/1"

// One item of an act. An act without items has one row, with no slot and no entry.
typedef struct dg_heard_item {
  char type[16];  // The act's type, such as "inform", padded with NUL.
  int32_t rank;   // The act's place in the n-best list, from 0; DG_NONE for the system's act.
  int32_t slot;   // Index into the spec's slots, or DG_NONE.
  int32_t entry;  // The observation's entry for this slot and value, or DG_NONE.
  float score;    // Of the whole act; 1 for the system's.
  bool has_value;
  bool negated;  // slot!=value
} dg_heard_item;

// The items of several turns: turn i has offsets[i]..offsets[i+1]-1.
typedef struct dg_heard_turns {
  const size_t* offsets;
  const dg_heard_item* items;
} dg_heard_turns;

typedef struct dg_heard_functions {
  size_t size;
  // The items behind the latest observation. They are the environment's, and valid until its next call.
  dg_status (*read)(dg_env* env, const dg_heard_item** items, size_t* count, dg_error* error);
} dg_heard_functions;
