// Encoder extension: training beside the policy. After each update the host encodes every stored dialogue
// again, and the policy rebuilds from the new features.
#pragma once

#include "encoder.h"

#define DG_EXTENSION_ENCODER_TRAINING "dialgym.encoder_training/1"

// Row i has the nonzero entries offsets[i]..offsets[i+1]-1, by rising column.
typedef struct dg_sparse_rows {
  const size_t* offsets;
  const int32_t* columns;
  const float* values;
} dg_sparse_rows;

// Every turn of the run's training dialogues so far, oldest first, so an encoder need store none.
typedef struct dg_training_turns {
  size_t size;
  size_t count;
  size_t first_new;  // The turns before this one were in the previous call too.
  size_t dialogue_count;
  const size_t* dialogue_offsets;  // Dialogue i has turns dialogue_offsets[i]..dialogue_offsets[i+1]-1.
  dg_sparse_rows observations;
  dg_sparse_rows clean_targets;  // With DG_NEEDS_CLEAN_TARGET; otherwise NULLs.
  dg_heard_turns heard;          // With DG_NEEDS_HEARD_ACTS; otherwise NULLs.
  const int32_t* actions;        // The one chosen at each turn.
} dg_training_turns;

typedef struct dg_encoder_training_functions {
  size_t size;
  // How many new turns the next update waits for; 0 if there is to be none. Asked again after each.
  size_t (*turns_until_update)(const dg_encoder* encoder);
  dg_status (*train)(dg_encoder* encoder, const dg_training_turns* turns, dg_metrics metrics, dg_error* error);
  // Saves all that later training and encoding depend on, so that a resumed run repeats exactly.
  dg_status (*save)(const dg_encoder* encoder, dg_sink bytes, dg_error* error);
  // On a new encoder with the same settings and observation layout.
  dg_status (*load)(dg_encoder* encoder, const void* bytes, size_t count, dg_error* error);
} dg_encoder_training_functions;
