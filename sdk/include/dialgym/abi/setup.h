// What an encoder or an agent is created from.
#pragma once

#include "acts.h"
#include "options.h"
#include "spec.h"

// The task's spec, the layout and the database outlive the encoder or agent; the rest is valid during the call.
typedef struct dg_setup {
  size_t size;
  const char* plugin_id;
  dg_settings settings;
  const dg_task_spec* task;
  const dg_layout* input;  // The observation for an encoder, the features for an agent.
  uint64_t seed;           // The plugin's own. No dialogue uses it.
  dg_database database;    // For a policy with DG_CHOOSES_ACTS; otherwise NULLs.
} dg_setup;
