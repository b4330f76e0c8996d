#include <dialgym/abi/plugin.h>

const dg_library* dialgym_entry(void) {
  static const dg_library library = {.size = sizeof library, .abi_version = DG_ABI_VERSION + 1};
  return &library;
}
