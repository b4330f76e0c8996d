#include "libraries.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <vector>

#include <dialgym/error.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/loader/library.hpp"
#include "platform/suites/processes.hpp"

namespace dialgym::host {
namespace {

// Null if it is not loaded.
const link_map* find_link_map(const char* name) {
  link_map* map = nullptr;
  if (void* const handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
    dlclose(handle);
  }
  return map;
}

}  // namespace

std::set<std::filesystem::path> list_dependencies(const std::filesystem::path& loaded_library) {
  const link_map* const map = find_link_map(loaded_library.empty() ? nullptr : loaded_library.c_str());
  if (map == nullptr) return {};
  const char* string_table = nullptr;
  std::vector<std::size_t> name_offsets;
  for (const Elf64_Dyn* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) string_table = std::bit_cast<const char*>(entry->d_un.d_ptr);
    if (entry->d_tag == DT_NEEDED) name_offsets.push_back(entry->d_un.d_val);
  }
  std::set<std::filesystem::path> files;
  for (const std::size_t offset : name_offsets) {
    if (const link_map* library = find_link_map(string_table + offset))
      files.insert(std::filesystem::canonical(library->l_name));
  }
  return files;
}

std::string find_missing_dependency(const std::filesystem::path& library) {
  // The x86-64 ABI fixes the loader's path.
  const CommandResult result = run_command("/lib64/ld-linux-x86-64.so.2", {"--list", library.string()}, {});
  if (result.failure.empty()) return "";
  return result.standard_error.empty() ? result.failure
                                       : result.standard_error.substr(0, result.standard_error.find('\n'));
}

std::string try_load_in_subprocess(const std::filesystem::path& file) {
  constexpr int success_status = 80;  // Unlikely to be the status of a plugin that calls exit.
  constexpr unsigned timeout_seconds = 120;
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    alarm(timeout_seconds);
    try {
      load_library(file, open_registry().search_paths());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the parent reports this error.
    }
    _exit(success_status);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFEXITED(status)) return WEXITSTATUS(status) == success_status ? "" : "it calls exit";
  return WTERMSIG(status) == SIGALRM ? format_text("it times out after {} s", timeout_seconds)
                                     : format_text("it crashes ({})", sigdescr_np(WTERMSIG(status)));
}

}  // namespace dialgym::host
