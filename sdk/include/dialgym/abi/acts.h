// Domain extension: full dialogue acts as actions, and what an agent needs to choose them. None of it is hidden state.
// An act is text, as in transcripts: confirm(food="thai"). It need not end with NUL where its length is given.
#pragma once

#include "env.h"

#define DG_EXTENSION_ACTS "dialgym.acts/1"

// The host rejects a longer act without calling the domain.
enum { DG_MAX_ACT_BYTES = 16384 };

// One item of an act. An act without items has one, with neither slot nor value.
typedef struct dg_act_item {
  const char* type;   // The act's type, such as "inform".
  const char* slot;   // Or NULL.
  const char* value;  // Or NULL.
  bool negated;       // slot!=value
} dg_act_item;

typedef struct dg_act {
  const char* text;
  double score;  // 1 for the system's act.
  size_t item_count;
  const dg_act_item* items;
} dg_act;

// The system's last act, and the n-best list that answered it.
typedef struct dg_turn_acts {
  dg_act system_act;
  size_t hypothesis_count;
  const dg_act* nbest;
} dg_turn_acts;

// A cell of a database row, or a constraint on that column.
typedef struct dg_field {
  const char* name;
  const char* value;
} dg_field;

typedef struct dg_row_sink {
  void* context;
  bool (*add)(void* context, const dg_field* fields, size_t count);  // Returns false to end the query.
} dg_row_sink;

// Passes the rows that meet every constraint, in the database's order. Letter case is ignored, and the value
// "dontcare" matches any row. An unknown column is DG_BAD_INPUT; an unknown value matches no row.
typedef dg_status (*dg_query_function)(const dg_task* task, const dg_field* constraints, size_t count, dg_row_sink rows,
                                       dg_error* error);

typedef struct dg_database {
  const dg_task* task;
  dg_query_function query;
} dg_database;

typedef struct dg_acts_functions {
  size_t size;
  // DG_BAD_INPUT, with the rule that it breaks, if step would reject the act now.
  dg_status (*validate)(const dg_env* env, const char* act, size_t length, dg_error* error);
  // As the domain's step; the mask does not apply. An invalid act is DG_BAD_INPUT, and changes nothing.
  // Also names the summary action nearest to the act.
  dg_status (*step)(dg_env* env, const char* act, size_t length, dg_view view, dg_outcome* outcome,
                    int32_t* nearest_action, dg_error* error);
  // The acts behind the latest observation. They are the environment's, and valid until it is reset or stepped.
  dg_status (*read)(dg_env* env, dg_turn_acts* turn, dg_error* error);
  dg_query_function query;
} dg_acts_functions;
