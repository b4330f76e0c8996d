// What a task looks like to encoders and policies, so that they need know no domain.
#pragma once

#include "base.h"

typedef int32_t dg_group_kind;
enum {
  DG_GROUP_VALUES,         // A slot's distribution over its values. Their order means nothing.
  DG_GROUP_CATEGORIES,     // A distribution over outcomes that each mean something.
  DG_GROUP_SUBSET,         // The same, with one outcome left out: it has what the entries lack of 1.
  DG_GROUP_PROBABILITIES,  // Independent probabilities or flags.
  DG_GROUP_REALS,          // Any numbers.
};

// Entries first..first+count-1 of a vector. Indices count from the start of the whole vector.
typedef struct dg_group {
  const char* name;
  dg_group_kind kind;
  int32_t first, count;
  int32_t slot;            // Index into the spec's slots, or DG_NONE.
  int32_t none_entry;      // "Not mentioned", or DG_NONE.
  int32_t dontcare_entry;  // "Any value will do", or DG_NONE.
} dg_group;

// A vector of floats. Its groups are in order and cover it, or there are none.
typedef struct dg_layout {
  size_t size;
  size_t width;
  const char* const* labels;  // One for each entry, or NULL.
  size_t group_count;
  const dg_group* groups;
} dg_layout;

typedef struct dg_slot {
  const char* name;
  int32_t subtask;     // Index into the spec's subtasks, or DG_NONE.
  bool is_constraint;  // Goals can constrain it, and the system can ask for it.
} dg_slot;

typedef struct dg_action {
  const char* name;  // "confirm_food"
  const char* kind;  // "confirm": what the action shares with its like on other slots.
  int32_t slot;      // Or DG_NONE.
  int32_t subtask;   // Or DG_NONE.
} dg_action;

// Whether a report, which is made to be published, may show the task's dialogues.
typedef int32_t dg_data_visibility;
enum {
  DG_DATA_UNDECLARED,  // Restricted if the task has data files, otherwise public.
  DG_DATA_PUBLIC,
  DG_DATA_RESTRICTED,  // The data's terms forbid passing it on.
};

typedef struct dg_task_spec {
  size_t size;
  const char* id;   // DOMAIN/SETTING
  int32_t version;  // Raised whenever the task's dialogues change.
  int32_t max_turns;
  double error_rate;
  bool leaks_hidden_state;  // Observations depend on what a system could not know, so scores are not ranked.
  const dg_layout* observation;
  size_t action_count;
  const dg_action* actions;
  size_t slot_count;
  const dg_slot* slots;
  size_t subtask_count;
  const char* const* subtasks;
  size_t failure_cause_count;
  const char* const* failure_causes;
  size_t data_file_count;
  const char* const* data_files;  // Paths of the files that the task read; results record their checksums.
  dg_data_visibility data_visibility;
  // Domain extensions of this task alone. One replaces the plugin's of the same id; NULL `functions` removes that.
  size_t extension_count;
  const dg_extension* extensions;
  bool is_multi_binary;  // A step takes a set of the actions; see action_sets.h.
} dg_task_spec;
