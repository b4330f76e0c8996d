#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "broken.h"

static const char* selected_defect = "";
static thrd_t main_thread;

bool has_defect(const char* defect) { return strcmp(selected_defect, defect) == 0; }

void inject_defect_in(const char* location) {
  const char* separator = strstr(selected_defect, " in ");
  if (separator == nullptr || strcmp(separator + 4, location) != 0) return;
  if (strstr(selected_defect, "crash") != nullptr) raise(SIGSEGV);
  if (strstr(selected_defect, "abort") != nullptr) abort();
  if (strstr(selected_defect, "exit") != nullptr) exit(0);
  if (strstr(selected_defect, "print") != nullptr) puts("a debugging line");
  while (strstr(selected_defect, "hang") != nullptr) thrd_sleep(&(struct timespec){.tv_sec = 1}, nullptr);
}

uint32_t draw_unseeded() {
  static _Atomic uint32_t calls;
  return (++calls * 2654435761U) >> 16;
}

float copy_through_scratch(float value) {
  static _Atomic float scratch;
  if (!has_defect("race")) return value;
  scratch = value;
  // The pause makes the threads interleave, however busy the machine is.
  if (!thrd_equal(thrd_current(), main_thread)) thrd_sleep(&(struct timespec){.tv_nsec = 50'000}, nullptr);
  return scratch;
}

dg_status set_error(dg_error* error, dg_status status, const char* message) {
  snprintf(error->message, sizeof error->message, "%s", message);
  return status;
}

[[gnu::destructor]] static void unload() { inject_defect_in("destructor"); }

// With $KIND, the library holds that plugin alone.
const dg_library* dialgym_entry() {
  static const dg_plugin* const plugins[] = {&broken_domain, &broken_encoder, &broken_policy};
  static dg_library library = {sizeof library, DG_ABI_VERSION, 3, plugins};
  const char* defect = getenv("DEFECT");
  const char* kind = getenv("KIND");
  if (defect != nullptr) selected_defect = defect;
  main_thread = thrd_current();
  inject_defect_in("entry");
  for (size_t index = 0; kind != nullptr && index < 3; ++index) {
    if (strstr(plugins[index]->id, kind) != nullptr)
      library = (dg_library){sizeof library, DG_ABI_VERSION, 1, &plugins[index]};
  }
  static const dg_option option = {"size", "", DG_OPTION_INTEGER, "0", 1, 9};
  if (has_defect("bad default")) {
    broken_encoder.option_count = 1;
    broken_encoder.options = &option;
  }
  static const dg_option file_option = {
      .name = "weights", .help = "", .type = DG_OPTION_FILE, .default_value = "absent.bin"};
  if (has_defect("missing default file")) {
    broken_encoder.option_count = 1;
    broken_encoder.options = &file_option;
  }
  if (has_defect("old abi")) library.abi_version = 0;
  return &library;
}
