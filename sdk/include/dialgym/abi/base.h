// What all of dialgym's plugin ABI shares. Its rules:
//
// - Only C types cross. Strings are UTF-8 and end with NUL. Matrices are row-major, with no padding.
// - A struct that begins with `size` holds sizeof itself there, and only ever grows at its end. The host accepts
//   every released size, and reads the members that an older struct lacks as zero. A struct without `size` never
//   changes.
// - Buffers are the caller's. A pointer passed to a function is valid during that call alone, unless stated.
// - No exception or longjmp crosses. A function that can fail returns a status, and fills `error` unless it is DG_OK.
// - A function that takes a const handle may be called from several threads at once. One that takes a
//   mutable handle is called alone: no other call on that handle runs meanwhile.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Raised only by a change that breaks plugins. The host refuses every other version.
#define DG_ABI_VERSION 1

typedef int32_t dg_status;
enum {
  DG_OK = 0,
  DG_FAILED = 1,     // The work went wrong; the command exits with 1.
  DG_BAD_INPUT = 2,  // The user can fix it, and the message says how; the command exits with 2.
};

typedef struct dg_error {
  char message[1024];
} dg_error;

// Receives bytes or text, in any number of pieces.
typedef struct dg_sink {
  void* context;
  void (*write)(void* context, const void* bytes, size_t count);
} dg_sink;

// Receives named figures of a training step, such as losses. A figure that is not finite stops the run.
typedef struct dg_metrics {
  void* context;
  void (*record)(void* context, const char* name, double value);
} dg_metrics;

// An optional ability. Each has a header that gives its id and its table of functions.
typedef struct dg_extension {
  const char* id;  // NAME/VERSION
  const void* functions;
} dg_extension;

// An index that refers to no element.
enum { DG_NONE = -1 };
