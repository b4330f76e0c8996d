// Writes the kind, id and summary of each plugin of a library, each followed by a NUL byte.
#include <dlfcn.h>
#include <stdio.h>

#include <dialgym/abi/plugin.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: dialgym-write-manifest LIBRARY OUTPUT_FILE\n", stderr);
    return 2;
  }
  void* const handle = dlopen(argv[1], RTLD_LAZY);
  typeof(&dialgym_entry) entry = handle == nullptr ? nullptr : dlsym(handle, "dialgym_entry");
  if (entry == nullptr) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  FILE* const output = fopen(argv[2], "wb");
  if (output == nullptr) {
    perror(argv[2]);
    return 1;
  }
  const dg_library* const library = entry();
  for (size_t index = 0; index < library->plugin_count; ++index) {
    const dg_plugin* const plugin = library->plugins[index];
    fprintf(output, "%d%c%s%c%s%c", plugin->kind, '\0', plugin->id, '\0', plugin->summary, '\0');
  }
  return fclose(output) == 0 ? 0 : 1;
}
