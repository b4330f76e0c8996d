// Task extension, in dg_task_spec.extensions: the roles of the observation's groups in a task that searches a database
// for an entity, so that an encoder need not know their names. It has no functions.
#pragma once

#include "base.h"

#define DG_EXTENSION_BELIEF_ROLES "dialgym.belief_roles/1"

// Neither name is NULL; the task owns both. A name that no group has means that no group has that role.
typedef struct dg_belief_roles {
  size_t size;
  const char* entity_group;     // Of kind DG_GROUP_VALUES: the entity that the user has named.
  const char* requested_group;  // For each of the spec's slots, the probability that the user has requested it.
  // An offer states the entity's value for each slot whose top entry is a value or dontcare, up to this many slots.
  int32_t max_offer_slots;
  bool has_fixed_entries;  // An entry of a slot's group means the same value in every turn of every dialogue.
} dg_belief_roles;
