// Domain extension: further metrics of a finished dialogue. A result's `test.metrics` has the weighted mean of each.
#pragma once

#include "env.h"

#define DG_EXTENSION_DIALOGUE_METRICS "dialgym.dialogue_metrics/1"

typedef struct dg_dialogue_metric {
  const char* name;  // Lives as long as the process.
  double value;      // Finite.
  double weight;     // Finite: usually 1, and 0 for a dialogue in which the metric is undefined.
} dg_dialogue_metric;

typedef struct dg_dialogue_metrics_functions {
  size_t size;
  // Called after a dialogue's last step. The array is the environment's, and valid until its next call.
  dg_status (*read)(dg_env* env, const dg_dialogue_metric** metrics, size_t* count, dg_error* error);
} dg_dialogue_metrics_functions;
