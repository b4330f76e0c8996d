// The Encoder ABI: from observations to the features that a policy decides on.
#pragma once

#include "base.h"
#include "heard.h"
#include "setup.h"

typedef struct dg_encoder dg_encoder;

// One turn of each of `count` dialogues. A row's features depend on that row alone.
typedef struct dg_encoder_batch {
  size_t size;
  size_t count;
  const float* observations;
  const int32_t* previous_actions;  // DG_NONE at a dialogue's first turn.
  dg_heard_turns heard;             // With DG_NEEDS_HEARD_ACTS; otherwise both pointers are NULL.
  float* memory;                    // Each dialogue's own, to read and update; zeros at its first turn.
  float* features;                  // Write every entry, finite.
} dg_encoder_batch;

typedef struct dg_encoder_functions {
  size_t size;
  dg_status (*create)(const dg_setup* setup, dg_encoder** encoder, dg_error* error);
  void (*destroy)(dg_encoder* encoder);
  const dg_layout* (*features)(const dg_encoder* encoder);  // Fixed, and lives as long as the encoder.
  size_t (*memory_width)(const dg_encoder* encoder);        // Floats a dialogue; fixed, and may be 0.
  dg_status (*encode)(const dg_encoder* encoder, const dg_encoder_batch* batch, dg_error* error);
} dg_encoder_functions;
