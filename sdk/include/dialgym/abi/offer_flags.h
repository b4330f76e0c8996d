// Task extension, in dg_task_spec.extensions: the observation entries that describe the system's last offer, so that
// an encoder need not know their labels. It has no functions.
#pragma once

#include "base.h"

#define DG_EXTENSION_OFFER_FLAGS "dialgym.offer_flags/1"

// Labels of two entries in groups of kind DG_GROUP_PROBABILITIES. Neither is NULL; the task owns both.
typedef struct dg_offer_flags {
  size_t size;
  const char* offer_label;     // The entry is 1 if the system's last act named an entity.
  const char* no_match_label;  // The entry is 1 if the system's last act found no entity.
} dg_offer_flags;
