// The Agent ABI: from features and a mask to an action.
#pragma once

#include "action.h"
#include "acts.h"
#include "base.h"
#include "setup.h"

typedef struct dg_agent dg_agent;

// One decision in each of `count` dialogues. A row's action depends on that row alone.
typedef struct dg_agent_batch {
  size_t size;
  size_t count;
  bool exploring;  // True in training, false in evaluation.
  const float* features;
  const uint8_t* masks;
  const int32_t* previous_actions;  // DG_NONE at a dialogue's first turn.
  const uint64_t* random_keys;      // Seed all of a decision's randomness with its key, and with nothing else.
  float* memory;                    // Each dialogue's own, to read and update; zeros at its first turn.
  int32_t* actions;                 // Write one that the row's mask allows.
  const dg_turn_acts* turns;        // With DG_CHOOSES_ACTS, one for each row; otherwise NULL.
  dg_action_sink sink;              // With DG_CHOOSES_ACTS or DG_CHOOSES_SETS, instead of a row of `actions`.
} dg_agent_batch;

typedef struct dg_agent_functions {
  size_t size;
  dg_status (*create)(const dg_setup* setup, dg_agent** agent, dg_error* error);
  void (*destroy)(dg_agent* agent);
  size_t (*memory_width)(const dg_agent* agent);  // Floats a dialogue; fixed, and may be 0.
  dg_status (*act)(const dg_agent* agent, const dg_agent_batch* batch, dg_error* error);
} dg_agent_functions;
