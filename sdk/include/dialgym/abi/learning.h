// Policy extension: learning from whole dialogues.
//
// The host plays dialogues_per_update dialogues, passes them to observe, and calls update. When the encoder
// has changed, it calls forget first, and then passes every dialogue of the run again, in order.
#pragma once

#include "agent.h"

#define DG_EXTENSION_LEARNING "dialgym.learning/1"

// Dialogue i has turns offsets[i]..offsets[i+1]-1, and ends with the last of them. The arrays have a row a turn.
typedef struct dg_dialogues {
  size_t size;
  size_t count;
  const size_t* offsets;
  const float* features;
  const uint8_t* masks;
  const int32_t* actions;  // For a set or a full act, the nearest index.
  const float* rewards;
  // With DG_CHOOSES_ACTS or DG_CHOOSES_SETS: each turn's action as chosen, packed; see action.h.
  size_t word_count;
  const int32_t* packed_actions;
} dg_dialogues;

typedef struct dg_learning_functions {
  size_t size;
  size_t (*dialogues_per_update)(const dg_agent* agent);  // Fixed, at least 1, and set by an option.
  // May be called several times before an update; how the dialogues are split must not matter.
  dg_status (*observe)(dg_agent* agent, const dg_dialogues* dialogues, dg_error* error);
  dg_status (*update)(dg_agent* agent, dg_metrics metrics, dg_error* error);
  // Drops all that is stored in terms of the old features.
  dg_status (*forget)(dg_agent* agent, dg_error* error);
  // Called between an update and the next observe. Saves all that later learning and acting depend on.
  dg_status (*save)(const dg_agent* agent, dg_sink bytes, dg_error* error);
  // On a new agent with the same settings.
  dg_status (*load)(dg_agent* agent, const void* bytes, size_t count, dg_error* error);
} dg_learning_functions;
