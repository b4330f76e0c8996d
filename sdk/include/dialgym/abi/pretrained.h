// Encoder and policy extension: the dialogues that the plugin learned from before the run, such as those behind a
// weights file. Reports add them to the run's training budget. A plugin that is given a file option and lacks this
// extension has an undeclared budget, so its results are listed and not ranked.
#pragma once

#include "base.h"

#define DG_EXTENSION_PRETRAINED "dialgym.pretrained/1"

typedef struct dg_pretrained_functions {
  size_t size;
  // `instance` is the dg_encoder or the dg_agent. Fixed when it is created, and may be 0.
  size_t (*get_dialogue_count)(const void* instance);
} dg_pretrained_functions;
