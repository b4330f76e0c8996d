#include "library.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <fstream>
#include <stdexcept>

#include <boost/dll/shared_library.hpp>

#include <dialgym/error.hpp>

#include "plugin_files.hpp"
#include "torch_loader.hpp"

namespace dialgym::host {
namespace {

// The loader maps a file without checking its length, and would crash on a partly copied one.
bool is_truncated(const std::filesystem::path& path) {
  Elf64_Ehdr header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize) > std::filesystem::file_size(path);
}

std::filesystem::path find_plugin_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) throw BadInput("there is no plugin file {}", path.string());
  return std::filesystem::canonical(path);
}

std::vector<Plugin> load_script(ScriptName script, const SearchPaths& search_paths) {
  if (!script.file.empty()) script.file = find_plugin_file(script.file);
  if (search_paths.load_script == nullptr) {
    throw BadInput("{} is a Python plugin, which this program cannot load", script.to_string());
  }
  return search_paths.load_script(script, search_paths);
}

}  // namespace

void* load_symbol(const std::filesystem::path& path, const char* name) {
  if (is_truncated(path))
    throw BadInput("{} is no dialgym plugin: the file is truncated; copy or build it again", path.string());
  namespace mode = boost::dll::load_mode;
  try {
    // Binding now finds a missing symbol here, not in mid-run. Unloading would crash LibTorch.
    const boost::dll::shared_library library(path, mode::rtld_now | static_cast<mode::type>(RTLD_NODELETE));
    return dlsym(library.native(), name);
  } catch (const std::system_error& error) {
    const std::string_view message = error.what();
    constexpr std::string_view label = "dlerror system message: ";
    const std::size_t begin = message.find(label) + label.size();
    throw BadInput("{} is no dialgym plugin, or cannot be loaded: {}", path.string(),
                   message.contains(label) ? message.substr(begin, message.rfind(')') - begin) : message);
  }
}

std::vector<Plugin> load_library(const std::filesystem::path& path, const SearchPaths& search_paths) {
  if (const auto script = parse_script_name(path.native())) return load_script(*script, search_paths);
  const std::filesystem::path file = find_plugin_file(path);
  if (const std::string failure = try_load_torch(file); !failure.empty()) {
    throw BadInput("the plugin library {} {}", file.filename().string(), failure);
  }
  const auto entry = reinterpret_cast<decltype(&dialgym_entry)>(load_symbol(file, "dialgym_entry"));
  if (entry == nullptr) {
    throw BadInput("{} is no dialgym plugin: it does not export dialgym_entry (see DIALGYM_EXPORT)", file.string());
  }
  const dg_library* library = entry();
  if (library == nullptr) throw BadInput("{} is a broken plugin: dialgym_entry returned NULL", file.string());
  if (library->abi_version != DG_ABI_VERSION) {
    throw BadInput("{} was built for ABI version {}, and this dialgym has version {}; build it again with this SDK",
                   file.string(), library->abi_version, DG_ABI_VERSION);
  }
  std::vector<Plugin> plugins;
  try {
    for (const dg_plugin* descriptor : std::span(library->plugins, library->plugin_count)) {
      plugins.emplace_back(descriptor, file, search_paths);
    }
  } catch (const std::invalid_argument& error) {
    throw BadInput("{} is a broken plugin: {}", file.string(), error.what());
  }
  return plugins;
}

}  // namespace dialgym::host
