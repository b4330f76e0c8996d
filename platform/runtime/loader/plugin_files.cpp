#include "plugin_files.hpp"

#include <algorithm>
#include <array>
#include <fstream>

namespace dialgym::host {
namespace {

constexpr std::string_view class_prefix = "class:";

std::vector<std::filesystem::path> list_by_extension(const std::filesystem::path& directory, const char* extension) {
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(directory, ignored)) {
    if (file.extension() == extension) files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

// Whether the file imports dialgym, and has a top-level class with a base whose name holds Encoder or Policy.
bool defines_plugin_class(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!is_regular_file(file, ignored)) return false;
  std::ifstream stream(file);
  bool imports_dialgym = false;
  for (std::string line; std::getline(stream, line);) {
    imports_dialgym = imports_dialgym || (line.contains("import") && line.contains("dialgym"));
    if (!imports_dialgym || !line.starts_with("class ") || !line.contains('(')) continue;
    std::string bases = line.substr(line.find('('));
    while (!bases.contains(')') && std::getline(stream, line)) bases += line;
    if (bases.contains("Encoder") || bases.contains("Policy")) return true;
  }
  return false;
}

}  // namespace

std::string ScriptName::to_string() const {
  if (file.empty()) return std::string(class_prefix) + class_name;
  return class_name.empty() ? file.string() : file.string() + ':' + class_name;
}

std::optional<ScriptName> parse_script_name(std::string_view name) {
  if (name.ends_with(".py")) return ScriptName{name, ""};
  const std::size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string class_name(name.substr(colon + 1));
  if (class_name.empty() || class_name.contains('/') || class_name.ends_with(".so")) return std::nullopt;
  if (name.substr(0, colon).ends_with(".py")) return ScriptName{name.substr(0, colon), class_name};
  if (name.substr(0, colon + 1) == class_prefix) return ScriptName{"", class_name};
  return std::nullopt;
}

std::vector<std::filesystem::path> list_libraries(const std::filesystem::path& entry) {
  if (is_regular_file(entry) && entry.extension() != ".py") return {entry};
  return list_by_extension(entry, ".so");
}

std::vector<std::filesystem::path> list_scripts(const std::filesystem::path& entry) {
  if (is_regular_file(entry) && entry.extension() == ".py") return {entry};
  std::vector<std::filesystem::path> files = list_by_extension(entry, ".py");
  std::erase_if(files, [](const std::filesystem::path& file) { return !defines_plugin_class(file); });
  return files;
}

std::vector<std::filesystem::path> list_builtin_libraries(const SearchPaths& search_paths, dg_plugin_kind kind) {
  constexpr std::array subdirectories{"domains", "encoders", "policies"};
  return list_libraries(search_paths.builtin_plugins / subdirectories.at(static_cast<std::size_t>(kind)));
}

bool is_builtin_library(const std::filesystem::path& canonical_file, const SearchPaths& search_paths) {
  return canonical_file.parent_path().parent_path() == weakly_canonical(search_paths.builtin_plugins);
}

}  // namespace dialgym::host
