// A plugin library exports one function, dialgym_entry, which describes the plugins in it.
#pragma once

#include "base.h"
#include "options.h"

typedef int32_t dg_plugin_kind;
enum { DG_PLUGIN_DOMAIN, DG_PLUGIN_ENCODER, DG_PLUGIN_POLICY };

// What an encoder or a policy needs of its task. The host refuses a task that lacks it.
enum {
  DG_NEEDS_CLEAN_TARGET = 1 << 0,  // Encoders: clean targets in training.
  DG_NEEDS_HEARD_ACTS = 1 << 1,    // Encoders: heard acts with every observation.
  DG_NEEDS_EXPERT = 1 << 2,        // The built-in `handcrafted` policy alone.
  DG_IGNORES_FEATURES = 1 << 3,    // Policies: no encoder is trained or run, and `features` is NULL.
  DG_CHOOSES_ACTS = 1 << 4,        // Policies: get the turn's acts and the database, and may choose full acts.
  DG_CHOOSES_SETS = 1 << 5,        // Policies: choose sets on a multi-binary task, which refuses other policies.
};

typedef struct dg_plugin {
  size_t size;
  dg_plugin_kind kind;
  const char* id;  // What users type: letters, digits, '-' and '_'.
  const char* version;
  const char* summary;
  uint64_t requirements;
  const char* default_encoder;  // For a policy; NULL or "" is `identity`.
  size_t option_count;
  const dg_option* options;
  size_t preset_count;
  const dg_preset* presets;
  const void* functions;  // dg_domain_functions, dg_encoder_functions or dg_agent_functions.
  size_t extension_count;
  const dg_extension* extensions;
} dg_plugin;

typedef struct dg_library {
  size_t size;
  uint32_t abi_version;  // DG_ABI_VERSION. These two members stay first in every version.
  size_t plugin_count;
  const dg_plugin* const* plugins;
} dg_library;

// All that it returns lives as long as the process: the host never unloads a library.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((visibility("default"))) const dg_library* dialgym_entry(void);
