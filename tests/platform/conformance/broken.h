// A domain, an encoder and a policy that are correct, except for the one defect that $DEFECT names.
#pragma once

#include <dialgym/abi/plugin.h>

extern dg_plugin broken_domain, broken_encoder, broken_policy;

bool has_defect(const char* defect);
// Crashes, hangs, exits or prints, if the defect is "crash in LOCATION" or the like.
void inject_defect_in(const char* location);
// A different number at each call.
uint32_t draw_unseeded();
// Returns `value`, via a buffer that all threads share if the defect is "race".
float copy_through_scratch(float value);
dg_status set_error(dg_error* error, dg_status status, const char* message);
