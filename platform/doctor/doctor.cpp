#include "doctor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <ranges>

#include <dialgym/error.hpp>

#include "libraries.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/data/data_libraries.hpp"
#include "platform/runtime/loader/library.hpp"
#include "platform/runtime/loader/manifest.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "platform/runtime/loader/task.hpp"
#include "platform/runtime/loader/task_id.hpp"
#include "platform/runtime/loader/torch_loader.hpp"
#include "platform/runtime/results/result.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view reinstall_fix = "install or build dialgym again";

std::string join_names(std::ranges::range auto&& words) {
  return words | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
}

bool is_readable(const fs::path& path) { return access(path.c_str(), R_OK) == 0; }

// The wheel's command is ENVIRONMENT/bin/dialgym, and its executable is under ENVIRONMENT/lib.
bool launches_executable(const fs::path& command, const fs::path& executable) {
  return executable.native().starts_with((canonical(command).parent_path().parent_path() / "lib").native());
}

class Doctor {
 public:
  explicit Doctor(bool loads_torch) : loads_torch_(loads_torch) {}

  bool run_checks() {
    run_section("program", &Doctor::check_program);
    run_section("plugins", &Doctor::check_plugins);
    run_section("data libraries", &Doctor::check_data_libraries);
    run_section("data", &Doctor::check_data);
    run_section("libraries", &Doctor::check_libraries);
    print_line("{}", problem_count_ == 0 ? "No problems found." : format_text("Problems found: {}.", problem_count_));
    return problem_count_ == 0;
  }

 private:
  void run_section(std::string_view title, void (Doctor::*check)()) {
    print_line("{}:", title);
    try_check([&] { (this->*check)(); }, "");
  }

  static void print_finding(std::string_view state, std::string_view text) {
    print_line("  {:8} {}", state, escape_control_characters(text));
  }

  void report_problem(std::string_view text, std::string_view fix) {
    ++problem_count_;
    print_finding("PROBLEM", text);
    if (!fix.empty()) print_finding("", format_text("to fix it: {}", fix));
  }

  void try_check(const auto& check, std::string_view fix) {
    try {
      check();
    } catch (const std::exception& error) {
      report_problem(error.what(), fix);
    }
  }

  void check_program() {
    const fs::path executable = get_executable_path(), prefix = executable.parent_path().parent_path();
    print_finding(
        "ok", format_text("dialgym {}, plugin ABI {}: {}", get_dialgym_version(), DG_ABI_VERSION, executable.string()));
    for (const auto& [description, file] : {std::pair("the plugin SDK", "share/cmake/dialgym/dialgymConfig.cmake"),
                                            std::pair("the pages' charts", "share/dialgym/pages/plotly.min.js")}) {
      if (is_readable(prefix / file)) {
        print_finding("ok", format_text("{}: {}", description, (prefix / file).parent_path().string()));
      } else {
        report_problem(format_text("{}: {} is missing", description, (prefix / file).string()), reinstall_fix);
      }
    }
    const char* const path = std::getenv("PATH");
    for (const auto directory : std::string_view(path == nullptr ? "" : path) | std::views::split(':')) {
      const fs::path candidate = fs::path(std::string_view(directory)) / "dialgym";
      if (access(candidate.c_str(), X_OK) != 0 || is_directory(candidate)) continue;
      if (!equivalent(candidate, executable) && !launches_executable(candidate, executable))
        print_finding("note", format_text("PATH resolves to another dialgym, {}", candidate.string()));
      return;
    }
    print_finding("note",
                  format_text("{} is not on PATH, where Python and CMake look", executable.parent_path().string()));
  }

  void check_plugins() {
    std::vector<fs::path> user_libraries;
    for (const fs::path& directory : get_user_plugin_directories()) {
      if (is_readable(directory)) {
        user_libraries.append_range(list_libraries(directory));
      } else {
        report_problem(format_text("{} is missing or cannot be read", directory.string()),
                       "correct DIALGYM_PLUGIN_PATH");
      }
    }
    constexpr std::string_view rebuild_fix = "build it again, or move it off the plugin path";
    std::erase_if(user_libraries, [&](const fs::path& file) {
      const std::string failure = try_load_in_subprocess(file);
      if (!failure.empty()) report_problem(format_text("{} cannot be loaded: {}", file.string(), failure), rebuild_fix);
      return !failure.empty();
    });
    for (const char* kind : {"domains", "encoders", "policies"}) {
      const fs::path directory = get_builtin_plugin_directory() / kind;
      if (list_libraries(directory).empty())
        report_problem(format_text("{} has no plugins", directory.string()), reinstall_fix);
      for (const fs::path& file : list_libraries(directory)) try_check([&] { check_builtin(file); }, reinstall_fix);
    }
    for (const fs::path& file : user_libraries) try_check([&] { load_plugins(file); }, rebuild_fix);
    if (unloaded_torch_file_.empty()) return;
    if (const std::string failure = find_missing_dependency(unloaded_torch_file_); !failure.empty()) {
      report_problem("LibTorch cannot be loaded: " + failure,
                     "install PyTorch again, or " + std::string(reinstall_fix));
    } else {
      print_finding("note", "LibTorch's files were found; `dialgym doctor --full` also loads it and its plugins");
    }
  }

  void check_builtin(const fs::path& file) {
    const std::vector<PluginSummary> manifest = read_manifest(file);
    const TorchLookup torch = find_torch(file);
    if (!torch.failure.empty()) {
      print_finding("absent", format_text("{}: {}", join_names(manifest | std::views::transform(&PluginSummary::id)),
                                          torch.failure));
    } else if (manifest.empty() || loads_torch_) {
      load_plugins(file);
    } else {
      report_plugins(file, manifest);
      unloaded_torch_file_ = torch.file.empty() ? file : torch.file;
    }
  }

  void load_plugins(const fs::path& file) {
    const std::vector<Plugin> loaded_plugins = load_library(file, open_registry().search_paths());
    if (report_plugins(file, summarize_plugins(loaded_plugins))) plugins_.append_range(loaded_plugins);
  }

  // Returns false if the library was reported before, under another path.
  bool report_plugins(const fs::path& file, const std::vector<PluginSummary>& plugins) {
    print_finding(
        "ok", format_text("{}: {}", file.string(), join_names(plugins | std::views::transform(&PluginSummary::id))));
    if (!reported_libraries_.insert(canonical(file)).second) return false;
    for (const PluginSummary& plugin : plugins) {
      const std::string title = format_text("the {} {}", get_kind_name(plugin.kind), plugin.id);
      if (const auto [entry, is_new] = libraries_by_title_.emplace(title, plugin.library); !is_new) {
        print_finding("note", format_text("{} is also in {}, so one shadows the other; results record which ran", title,
                                          entry->second.string()));
      }
    }
    return true;
  }

  void check_data_libraries() {
    const fs::path builtin_directory = get_builtin_plugin_directory() / "data";
    if (list_libraries(builtin_directory).empty()) {
      report_problem(format_text("{} has no data libraries", builtin_directory.string()), reinstall_fix);
    }
    for (const fs::path& file : list_data_libraries()) {
      const auto check_library = [&] {
        std::vector<std::string> ids;
        for (const dg_data_set* data_set : load_data_library(file)) ids.emplace_back(data_set->id);
        print_finding("ok", format_text("{}: {}", file.string(), join_names(ids)));
      };
      try_check(check_library,
                file.parent_path() == builtin_directory ? reinstall_fix : "build it again, or remove it");
    }
  }

  void check_data() {
    for (const fs::path& directory : get_data_directories()) {
      if (is_readable(directory / ".")) {
        print_finding("ok", format_text("directory {}", directory.string()));
      } else if (directory == get_default_data_directory()) {
        print_finding("absent", format_text("directory {}, which `dialgym data` creates", directory.string()));
      } else {
        report_problem(format_text("{} is not a readable directory", directory.string()), "correct DIALGYM_DATA");
      }
    }
    for (const Plugin& plugin : plugins_) {
      if (plugin.descriptor().kind == DG_PLUGIN_DOMAIN) try_check([&] { open_each_domain(plugin); }, "");
    }
  }

  // The error of a task that fails to open explains how to get its data.
  void open_each_domain(const Plugin& plugin) {
    for (const TaskEntry& entry : list_tasks(plugin)) {
      const std::string domain(get_domain_name(entry.id));
      if (!opened_domains_.emplace(plugin.library(), domain).second) continue;
      try {
        const Task task(plugin, entry.id);
        const std::vector<std::string>& files = task.spec().data_files;
        print_finding("ok", format_text("{}: {}", domain, files.empty() ? "built in" : join_names(files)));
      } catch (const BadInput& error) {
        const std::string cause = domain + std::string(error.what()).substr(plugin.id().size());  // It begins "ID: ".
        if (entry.available) {
          report_problem(cause, "");
        } else {
          print_finding("absent", cause);
        }
      }
    }
  }

  void check_libraries() {
    std::set<fs::path> files = list_dependencies({});
    for (const Plugin& plugin : plugins_) files.merge(list_dependencies(plugin.library()));
    for (const fs::path& file : list_data_libraries()) files.merge(list_dependencies(file));
    std::map<fs::path, std::vector<std::string>> directories;
    for (const fs::path& file : files) directories[file.parent_path()].push_back(file.filename());
    for (const auto& [directory, names] : directories)
      print_finding("ok", format_text("{}: {}", directory.string(), join_names(names)));
  }

  bool loads_torch_;
  fs::path unloaded_torch_file_;  // LibTorch, or a library that links it.
  std::vector<Plugin> plugins_;   // Those that were loaded.
  std::set<fs::path> reported_libraries_;
  std::map<std::string, fs::path> libraries_by_title_;
  std::set<std::pair<fs::path, std::string>> opened_domains_;  // With their libraries.
  std::size_t problem_count_ = 0;
};

}  // namespace

bool check_installation(bool loads_torch) { return Doctor(loads_torch).run_checks(); }

}  // namespace dialgym::host
