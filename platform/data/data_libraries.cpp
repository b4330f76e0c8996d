#include "data_libraries.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include <dialgym/error.hpp>

#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/library.hpp"
#include "platform/runtime/loader/plugin_files.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

bool is_valid_parameter(const dg_data_parameter& parameter) {
  return is_identifier(parameter.name) && parameter.help != nullptr && parameter.kind >= DG_DATA_PARAMETER_POSITIONAL &&
         parameter.kind <= DG_DATA_PARAMETER_FLAG &&
         std::string_view(parameter.name).starts_with("--") == (parameter.kind != DG_DATA_PARAMETER_POSITIONAL) &&
         (parameter.kind == DG_DATA_PARAMETER_FLAG || parameter.value_name != nullptr);
}

bool is_valid_data_set(const dg_data_set* data_set) {
  return data_set != nullptr && data_set->size >= sizeof(dg_data_set) && is_identifier(data_set->id) &&
         (data_set->import_files == nullptr || data_set->import_help != nullptr) &&
         std::ranges::all_of(std::span(data_set->parameters, data_set->parameter_count), is_valid_parameter);
}

}  // namespace

std::vector<fs::path> list_data_libraries() {
  std::vector<fs::path> directories = get_user_plugin_directories();
  directories.push_back(get_builtin_plugin_directory());
  std::vector<fs::path> libraries;
  for (const fs::path& directory : directories) {
    if (is_directory(directory / "data")) libraries.append_range(list_libraries(directory / "data"));
  }
  return libraries;
}

std::vector<const dg_data_set*> load_data_library(const fs::path& path) {
  const auto entry = reinterpret_cast<decltype(&dialgym_data_entry)>(load_symbol(path, "dialgym_data_entry"));
  if (entry == nullptr) throw BadInput("invalid data library {}: it does not export dialgym_data_entry", path.string());
  const dg_data_library* const library = entry();
  if (library == nullptr || library->abi_version != DG_ABI_VERSION) {
    throw BadInput("invalid data library {}: dialgym_data_entry must return a dg_data_library of ABI version {}",
                   path.string(), DG_ABI_VERSION);
  }
  const std::span data_sets(library->data_sets, library->data_set_count);
  if (!std::ranges::all_of(data_sets, is_valid_data_set)) {
    throw BadInput(
        "invalid data library {}: each dg_data_set needs a `size` and an `id`, and an importer needs `import_help` "
        "and `parameters` as abi/data.h describes them",
        path.string());
  }
  return {data_sets.begin(), data_sets.end()};
}

std::vector<const dg_data_set*> load_data_sets() {
  std::vector<const dg_data_set*> data_sets;
  const auto get_id = [](const dg_data_set* data_set) { return std::string_view(data_set->id); };
  for (const fs::path& path : list_data_libraries()) {
    try {
      for (const dg_data_set* data_set : load_data_library(path)) {
        if (!std::ranges::contains(data_sets, get_id(data_set), get_id)) data_sets.push_back(data_set);
      }
    } catch (const BadInput& error) {
      log_message("warning: {}", error.what());
    }
  }
  return data_sets;
}

}  // namespace dialgym::host
