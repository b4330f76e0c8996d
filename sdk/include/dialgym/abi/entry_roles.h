// Task extension, in dg_task_spec.extensions: what each entry of the observation says about which slot or subtask, so
// that a policy can share weights between them. It has no functions.
#pragma once

#include "base.h"

#define DG_EXTENSION_ENTRY_ROLES "dialgym.entry_roles/1"

typedef int32_t dg_entry_source;
enum {
  DG_ENTRY_STATE,        // What the dialogue has established.
  DG_ENTRY_USER_TURN,    // The user's last turn.
  DG_ENTRY_SYSTEM_TURN,  // The system's last turn.
};

// Entries with the same source and kind say the same thing, each about its own slot or subtask.
typedef struct dg_entry_role {
  dg_entry_source source;
  int32_t kind;     // Any number.
  int32_t slot;     // Index into the spec's slots, or DG_NONE.
  int32_t subtask;  // Index into the spec's subtasks. With DG_NONE, the entry has no role.
} dg_entry_role;

typedef struct dg_entry_roles {
  size_t size;
  // One for each entry of the observation; the task owns them. An entry with a role is a probability. Those in a group
  // of kind DG_GROUP_VALUES have none, since the group names its slot.
  const dg_entry_role* entries;
} dg_entry_roles;
