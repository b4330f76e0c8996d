// The domain in the library $REAL_DOMAIN, with noise in place of its clean targets.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <dialgym/abi/action.h>
#include <dialgym/abi/clean_target.h>
#include <dialgym/abi/plugin.h>

static dg_plugin domain;
static dg_extension extensions[16];

// A script holds indexes and acts, packed as abi/action.h says.
static size_t count_actions(dg_script script) {
  size_t count = 0;
  for (size_t word = 0; word < script.action_count; ++word, ++count) {
    if (script.actions[word] == DG_ACTION_ACT_TAG) word += 1 + (((size_t)script.actions[word + 1] + 3) / 4);
  }
  return count;
}

static dg_status write_noise(const dg_task* task, dg_script script, float* targets, dg_error*) {
  const dg_domain_functions* functions = domain.functions;
  const size_t count = count_actions(script) * functions->spec(task)->observation->width;
  for (size_t at = 0; at < count; ++at) targets[at] = (float)((script.seed + (at * 2654435761U)) % 101) / 100;
  return DG_OK;
}

const dg_library* dialgym_entry(void) {
  static const dg_clean_target_functions noise = {sizeof noise, write_noise};
  static const dg_plugin* const plugins[] = {&domain};
  static const dg_library library = {sizeof library, DG_ABI_VERSION, 1, plugins};

  auto real_entry = (typeof(&dialgym_entry))dlsym(dlopen(getenv("REAL_DOMAIN"), RTLD_NOW), "dialgym_entry");
  domain = *real_entry()->plugins[0];
  for (size_t at = 0; at < domain.extension_count; ++at) {
    extensions[at] = domain.extensions[at];
    if (strcmp(extensions[at].id, DG_EXTENSION_CLEAN_TARGET) == 0) extensions[at].functions = &noise;
  }
  domain.extensions = extensions;
  return &library;
}
