// Policy extension, beside DG_EXTENSION_LEARNING: parallel loops on the host's threads, so that training obeys
// --threads and is safe in a forked process. What the policy learns must not depend on the thread count.
#pragma once

#include "agent.h"

#define DG_EXTENSION_PARALLEL "dialgym.parallel/1"

typedef struct dg_loop_body {
  void* context;
  dg_status (*call)(void* context, size_t index, dg_error* error);
} dg_loop_body;

// The policy may keep a copy for as long as it exists.
typedef struct dg_executor {
  size_t thread_count;  // At least 1.
  // Calls `body` for each index from 0 to count - 1, in any order, and returns when all calls have. It uses at most
  // `thread_count` threads, possibly only the caller's, so one call must not wait for another. If calls fail, it
  // returns one of their errors, and may skip indexes. Pass the member `thread_count`, and call it only from `update`.
  dg_status (*parallel_for)(size_t thread_count, size_t count, dg_loop_body body, dg_error* error);
} dg_executor;

typedef struct dg_parallel_functions {
  size_t size;
  // May be called before any update. Until it is, the policy uses one thread.
  void (*set_executor)(dg_agent* agent, dg_executor executor);
} dg_parallel_functions;
