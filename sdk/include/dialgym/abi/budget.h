// Domain extension: how many dialogues a run on a task has, unless its config says otherwise.
#pragma once

#include "env.h"

#define DG_EXTENSION_BUDGET "dialgym.budget/1"

typedef struct dg_budget {
  size_t train;  // At most 10,000,000.
  size_t test;   // From 1 to 2,000,000.
} dg_budget;

typedef struct dg_budget_functions {
  size_t size;
  dg_budget (*get)(const dg_task* task);
} dg_budget_functions;
