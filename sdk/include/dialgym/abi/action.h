// An action is an index into the spec's actions, a set of such indexes (action_sets.h) or a full act (acts.h).
//
// A list of actions is packed into 32-bit words. An index is one word. A set is DG_ACTION_SET_TAG, its size, and its
// indexes in ascending order. An act is DG_ACTION_ACT_TAG, its length in bytes, and its text, padded with zeros to
// whole words. A plugin gets a set or an act only if it declares that it handles them.
#pragma once

#include "base.h"

enum {
  DG_ACTION_SET_TAG = INT32_MIN,
  DG_ACTION_ACT_TAG = INT32_MIN + 1,
};

// Receives a policy's action for one row of a batch, instead of an index. It copies its arguments.
typedef struct dg_action_sink {
  void* context;
  void (*write_set)(void* context, size_t row, const int32_t* indexes, size_t count);
  void (*write_act)(void* context, size_t row, const char* act, size_t length);
} dg_action_sink;
