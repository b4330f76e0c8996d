// Policy extension: sampling sequences of tokens, as a corpus has them. Domain extension: scoring them.
#pragma once

#include "corpus.h"

#define DG_EXTENSION_GENERATION "dialgym.generation/1"
#define DG_EXTENSION_LIKELIHOOD "dialgym.likelihood/1"

typedef struct dg_sequence {
  size_t length;
  const int32_t* tokens;
} dg_sequence;

typedef struct dg_likelihood {
  double log_probability;  // In nats.
  size_t predictions;      // The sequence's length, and one more if its end was predicted too.
} dg_likelihood;

// A state of the generator that was kept during its training: {"epoch", 115}.
typedef struct dg_stage {
  const char* unit;
  size_t count;
} dg_stage;

// A token stands for the corpus's token of the same action or, if it has none, of the same name.
// The host leaves a corpus's other tokens out of what it compares the generator with.
typedef struct dg_generator {
  size_t size;
  size_t token_count;
  const dg_token* vocabulary;
  size_t stage_count;  // At least 1. They are in order, and the last is the present state.
  const dg_stage* stages;
} dg_generator;

typedef struct dg_sequence_sink {
  void* context;
  void (*add)(void* context, dg_sequence sequence);
} dg_sequence_sink;

// Tokens index the generator's vocabulary.
typedef struct dg_generation_functions {
  size_t size;
  // Lives until the next call that takes the agent as mutable.
  const dg_generator* (*describe)(const dg_agent* agent);
  // Sequence i depends on the stage, the seed and i alone.
  dg_status (*sample)(const dg_agent* agent, size_t stage, uint64_t seed, size_t count, dg_sequence_sink sink,
                      dg_error* error);
  dg_status (*score)(const dg_agent* agent, size_t stage, const dg_sequence* sequences, size_t count,
                     dg_likelihood* likelihoods, dg_error* error);
} dg_generation_functions;

// For a domain that knows the distribution behind its corpus. Tokens index the corpus's vocabulary.
// No policy gets these scores.
typedef struct dg_likelihood_functions {
  size_t size;
  dg_status (*score)(const dg_task* task, const dg_sequence* sequences, size_t count, dg_likelihood* likelihoods,
                     dg_error* error);
} dg_likelihood_functions;
