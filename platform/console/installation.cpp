#include "installation.hpp"

#include <cstdlib>
#include <ranges>
#include <string_view>
#include <utility>

#include "console.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

std::string_view get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path configured_executable_path;
ScriptLoader configured_script_loader = nullptr;

}  // namespace

void set_executable_path(fs::path path) { configured_executable_path = std::move(path); }

fs::path get_executable_path() {
  return configured_executable_path.empty() ? fs::read_symlink("/proc/self/exe") : configured_executable_path;
}

fs::path get_builtin_plugin_directory() { return get_executable_path().parent_path().parent_path() / "lib/dialgym"; }

std::vector<fs::path> get_user_plugin_directories() {
  std::vector<fs::path> directories;
  for (const auto directory : get_environment_variable("DIALGYM_PLUGIN_PATH") | std::views::split(':')) {
    if (!directory.empty()) directories.emplace_back(std::string_view(directory));
  }
  directories.push_back(get_executable_path().parent_path());
  return directories;
}

fs::path get_default_data_directory() {
  const fs::path xdg = get_environment_variable("XDG_DATA_HOME");
  return (xdg.is_absolute() ? xdg : fs::path(get_environment_variable("HOME")) / ".local/share") / "dialgym";
}

std::vector<fs::path> get_data_directories() {
  std::vector<fs::path> directories;
  if (const std::string_view first = get_environment_variable("DIALGYM_DATA"); !first.empty()) {
    directories.emplace_back(first);
  }
  directories.push_back(get_default_data_directory());
  return directories;
}

void set_script_loader(ScriptLoader loader) { configured_script_loader = loader; }

Registry open_registry() {
  return {{.builtin_plugins = get_builtin_plugin_directory(),
           .user_plugins = get_user_plugin_directories(),
           .data = get_data_directories(),
           .trusted_libraries = get_default_data_directory() / "trusted-libraries",
           .load_script = configured_script_loader},
          [](std::string_view message) { log_message("warning: {}", message); }};
}

}  // namespace dialgym::host
