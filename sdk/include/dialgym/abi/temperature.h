// Policy extension, beside DG_EXTENSION_GENERATION: the generator as maximum likelihood left it, with its logits
// divided by a temperature. It is the control for later stages, which may lower an oracle's NLL merely by narrowing.
#pragma once

#include "generation.h"

#define DG_EXTENSION_TEMPERATURE "dialgym.temperature/1"

// As dg_generation_functions, with a positive temperature instead of a stage.
typedef struct dg_temperature_functions {
  size_t size;
  dg_status (*sample)(const dg_agent* agent, double temperature, uint64_t seed, size_t count, dg_sequence_sink sink,
                      dg_error* error);
  dg_status (*score)(const dg_agent* agent, double temperature, const dg_sequence* sequences, size_t count,
                     dg_likelihood* likelihoods, dg_error* error);
} dg_temperature_functions;
