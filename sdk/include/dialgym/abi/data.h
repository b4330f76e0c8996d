// A data library downloads, imports and verifies a domain's data sets, for `dialgym data`. It is separate from the
// domain's plugin, so that a run does not load its dependencies. The host looks for it in the subdirectory `data` of
// each plugin directory. All calls are made on one thread.
#pragma once

#include "base.h"
#include "env.h"

typedef struct dg_data_session dg_data_session;

// The host's services during one call of a data set's function.
typedef struct dg_data_host {
  size_t size;
  dg_data_session* session;
  // Write `text` and a newline to stdout and to stderr, with control characters escaped.
  dg_status (*print_line)(const char* text, dg_error* error);
  dg_status (*log_message)(const char* text, dg_error* error);
  // Writes "did you mean 'X'?", or else the candidates.
  dg_status (*suggest_name)(const char* name, const char* const* candidates, size_t count, dg_sink suggestion,
                            dg_error* error);
  // Fails if the file has more than `max_size` bytes.
  dg_status (*read_file)(const char* path, size_t max_size, dg_sink content, dg_error* error);
  // Replaces the file atomically.
  dg_status (*write_file)(const char* path, const void* bytes, size_t count, dg_error* error);
  // Renames the file to an unused name that ends with .old, and writes that path.
  dg_status (*backup_file)(const char* path, dg_sink backup_path, dg_error* error);
  // Write a SHA-256 in hexadecimal.
  dg_status (*compute_sha256)(const void* bytes, size_t count, dg_sink digest, dg_error* error);
  dg_status (*compute_file_sha256)(const char* path, dg_sink digest, dg_error* error);
  // Creates the directory, and locks it against other dialgym processes until the data set's function returns.
  dg_status (*lock_directory)(dg_data_session* session, const char* path, dg_error* error);
  // Lists the tasks of every domain plugin, as if `data` were the data directories.
  dg_status (*list_tasks)(dg_data_folders data, dg_task_list list, dg_error* error);
  // Opens a task of the domain plugin `plugin_id` from `data` with default options, and closes it.
  dg_status (*validate_task)(const char* plugin_id, const char* task_id, dg_data_folders data, dg_error* error);
} dg_data_host;

typedef int32_t dg_data_parameter_kind;
enum {
  DG_DATA_PARAMETER_POSITIONAL,  // Required.
  DG_DATA_PARAMETER_TEXT,
  DG_DATA_PARAMETER_LIST,  // Comma-separated, and may be repeated.
  DG_DATA_PARAMETER_FLAG,
};

// A command-line parameter of `dialgym data import ID`.
typedef struct dg_data_parameter {
  const char* name;  // "file" for a positional parameter, otherwise "--name".
  dg_data_parameter_kind kind;
  const char* value_name;  // As in `--ignore COLUMN,...`. NULL for a flag.
  const char* help;
} dg_data_parameter;

// One for each parameter that was given, and for each item of a list. A flag's value is "true".
typedef struct dg_data_argument {
  const char* name;
  const char* value;
} dg_data_argument;

typedef struct dg_data_request {
  size_t size;
  const dg_data_host* host;
  dg_data_folders search_directories;  // Where tasks read data, best first; `verify --in DIR` replaces them.
  const char* output_directory;        // For download and import_files: `--to`, or the default data directory.
  const char* mirror_url;              // For download: `--from`, or "".
  size_t argument_count;               // For import_files.
  const dg_data_argument* arguments;
  bool is_named;  // For verify: the user named this data set, so it must be present even if it is optional.
} dg_data_request;

// A function that the data set does not support is NULL.
typedef struct dg_data_set {
  size_t size;
  const char* id;  // What users type.
  // `dialgym data get ID`
  dg_status (*download)(const dg_data_request* request, dg_error* error);
  // `dialgym data verify [ID]`. Prints each file's state, and fails with the command that repairs the data set.
  dg_status (*verify)(const dg_data_request* request, dg_error* error);
  // `dialgym data import ID ARGUMENTS`
  dg_status (*import_files)(const dg_data_request* request, dg_error* error);
  const char* import_help;
  size_t parameter_count;
  const dg_data_parameter* parameters;
} dg_data_set;

typedef struct dg_data_library {
  size_t size;
  uint32_t abi_version;  // DG_ABI_VERSION.
  size_t data_set_count;
  const dg_data_set* const* data_sets;
} dg_data_library;

// All that it returns lives as long as the process.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((visibility("default"))) const dg_data_library* dialgym_data_entry(void);
