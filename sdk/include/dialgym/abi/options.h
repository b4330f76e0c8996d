// A plugin's options. The host checks what the user typed against the schema, and passes a value for every option.
#pragma once

#include "base.h"

typedef int32_t dg_option_type;
enum {
  DG_OPTION_FLAG,
  DG_OPTION_INTEGER,
  DG_OPTION_REAL,
  DG_OPTION_TEXT,
  // A file that the plugin reads. Its setting's text is an absolute path, or "" for none. Results record its checksum.
  DG_OPTION_FILE,
};

typedef struct dg_option {
  const char* name;
  const char* help;
  dg_option_type type;
  const char* default_value;  // As a user would type it.
  double minimum, maximum;    // Inclusive, for numbers.
  const char* choices;        // For text: the allowed values, with '|' between them; NULL or "" allows any.
} dg_option;

// Other defaults under one name, chosen with `encoder.preset = NAME` and the like.
typedef struct dg_preset {
  const char* name;
  const char* help;
  // KEY=VALUE pairs with spaces between them. A key such as `policy.update_every` sets a default of the
  // plugin's partner in the run, if that one has such an option.
  const char* settings;
} dg_preset;

typedef struct dg_setting {
  const char* name;
  const char* text;  // The value of any type, spelled out.
  double number;     // The value of a number; 0 or 1 for a flag.
} dg_setting;

// One setting for each option of the schema, in its order.
typedef struct dg_settings {
  size_t count;
  const dg_setting* items;
} dg_settings;
