// Domain extension: recorded dialogues as sequences of tokens. Policy extension: learning from them.
#pragma once

#include "agent.h"
#include "env.h"

#define DG_EXTENSION_CORPUS "dialgym.corpus/1"
#define DG_EXTENSION_PRETRAINING "dialgym.pretraining/1"

typedef struct dg_token {
  const char* name;
  int32_t action;  // The action that it stands for, or DG_NONE.
} dg_token;

typedef struct dg_corpus {
  size_t size;
  size_t token_count;
  const dg_token* vocabulary;
  size_t sequence_count;
  const size_t* offsets;  // Sequence i is tokens[offsets[i]..offsets[i+1]-1].
  const int32_t* tokens;
} dg_corpus;

typedef struct dg_corpus_functions {
  size_t size;
  // Lives as long as the task. A policy never gets the held-out part.
  const dg_corpus* (*get)(const dg_task* task, bool held_out);
} dg_corpus_functions;

typedef struct dg_pretraining_functions {
  size_t size;
  // Called once, before the first training dialogue, if the task has a corpus.
  dg_status (*pretrain)(dg_agent* agent, const dg_corpus* corpus, dg_metrics metrics, dg_error* error);
} dg_pretraining_functions;
