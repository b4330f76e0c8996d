// Domain extension: copies a dialogue in progress, hidden state and random stream included.
#pragma once

#include "env.h"

#define DG_EXTENSION_SNAPSHOT "dialgym.snapshot/1"

typedef struct dg_snapshot_functions {
  size_t size;
  // Both environments are of one task.
  dg_status (*copy)(const dg_env* from, dg_env* to, dg_error* error);
} dg_snapshot_functions;
