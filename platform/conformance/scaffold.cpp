#include "scaffold.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <dialgym/error.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/loader/library.hpp"
#include "platform/runtime/loader/manifest.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "platform/runtime/loader/task.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/files.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_name_length = 64;

std::string get_template(std::string_view file) {
  const std::map<std::string_view, std::string_view> files{
#include "templates.inc"
  };
  return std::string(files.at(file));
}

void check_name_unused(const std::string& name) {
  const auto is_in_domain = [&](const TaskEntry& task) { return task.id.starts_with(name + '/'); };
  const SearchPaths search_paths = open_registry().search_paths();
  std::vector<fs::path> libraries;
  for (const char* kind : {"domains", "encoders", "policies"}) {
    libraries.append_range(list_libraries(search_paths.builtin_plugins / kind));
  }
  for (const fs::path& file : libraries) {
    if (const std::vector<PluginSummary> manifest = read_manifest(file); !manifest.empty()) {
      const auto found = std::ranges::find(manifest, name, &PluginSummary::id);
      if (found == manifest.end()) continue;
      throw BadInput("'{0}' would shadow the {1} {0}; choose another name", name, get_kind_name(found->kind));
    }
    for (const Plugin& plugin : load_library(file, search_paths)) {
      if (plugin.id() == name) throw BadInput("'{}' would shadow {}; choose another name", name, plugin.title());
      if (plugin.descriptor().kind == DG_PLUGIN_DOMAIN && std::ranges::any_of(list_tasks(plugin), is_in_domain)) {
        throw BadInput("'{}' would shadow tasks of {}; choose another name", name, plugin.title());
      }
    }
  }
}

std::string make_commands(const std::string& kind, const std::string& name, bool is_python) {
  const std::string file = is_python ? format_text("{}/{}.py", name, kind) : format_text("{0}/build/{0}.so", name);
  std::string run_command = boost::trim_copy(get_template("run-" + kind + ".sh.in"));
  boost::replace_all(run_command, "plugin-name", name);
  boost::replace_all(run_command, "@FILE@", file);
  const std::string build_command = format_text("    cmake -S {0} -B {0}/build && cmake --build {0}/build\n", name);
  return format_text("{}    dialgym check {}\n    {}", is_python ? "" : build_command, file, run_command);
}

// The template of each file of a project, by the file's name.
std::map<std::string, std::string> list_templates(const std::string& kind, bool is_python) {
  if (is_python) return {{"README.md", "README-python.md.in"}, {kind + ".py", kind + ".py"}};
  return {{"CMakeLists.txt", "CMakeLists.txt.in"}, {"README.md", "README.md.in"}, {kind + ".cpp", kind + ".cpp"}};
}

void write_project(const fs::path& directory, const std::string& kind, const std::string& name, bool is_python,
                   const std::string& commands) {
  for (const auto& [file, template_name] : list_templates(kind, is_python)) {
    std::string text = get_template(template_name);
    boost::replace_all(text, "plugin-name", name);
    boost::replace_all(text, "@KIND@", kind);
    boost::replace_all(text, "@COMMANDS@", commands);
    boost::replace_all(text, "@PREFIX@", get_executable_path().parent_path().parent_path().string());
    write_atomically(directory / file, text);
  }
  write_atomically(directory / ".gitignore", is_python ? "__pycache__/\n" : "/build/\n");
}

}  // namespace

std::string create_project(const std::string& kind, const std::string& name, bool is_python) {
  if (is_python && kind == "domain") throw BadInput("--language python is for an encoder or a policy, not a domain");
  if (!is_identifier(name.c_str()) || name.starts_with('-') || name.size() > max_name_length) {
    throw BadInput("invalid plugin name '{}': expected up to {} letters, digits, '-' and '_', not starting with '-'",
                   name, max_name_length);
  }
  check_name_unused(name);
  const fs::path directory = name;
  if (exists(symlink_status(directory))) throw BadInput("./{} already exists; choose another name, or move it", name);

  std::string commands = make_commands(kind, name, is_python);
  const fs::path staging_directory = format_text(".{}.{}.part", name, getpid());
  ensure_directory(staging_directory);
  try {
    write_project(staging_directory, kind, name, is_python, commands);
    fs::rename(staging_directory, directory);
  } catch (...) {
    fs::remove_all(staging_directory);
    throw;
  }
  return commands;
}

}  // namespace dialgym::host
