// Encoder and policy extension: a promise that the plugin's saved state loads into an instance with the same settings
// that was made for any other task that the plugin accepts, and that learning can go on there. It has no functions.
//
// In a run that trains on several tasks, the host saves the state after each block of dialogues, and loads it into a
// new instance for the next task.
#pragma once

#include "base.h"

#define DG_EXTENSION_PORTABLE "dialgym.portable/1"

typedef struct dg_portable_functions {
  size_t size;
} dg_portable_functions;
