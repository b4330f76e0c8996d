#include "slot_filling/catalog.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include <dialgym/error.hpp>
#include <dialgym/format.hpp>

namespace dialgym::slot_filling {
namespace {

namespace fs = std::filesystem;

constexpr std::array<Setting, 10> settings{{
    {.name = "env1"},
    {.name = "env2", .masks = false},
    {.name = "env3", .error_rate = 0.15, .nbest_model = &dialogue::dstc2_set1},
    {.name = "env4", .error_rate = 0.15, .nbest_model = &dialogue::dstc2_set1, .masks = false},
    {.name = "env5", .error_rate = 0.15, .nbest_model = &dialogue::dstc2_set1, .unfriendly = true},
    {.name = "env6", .error_rate = 0.30, .nbest_model = &dialogue::dstc2_set3},
    {.name = "ser0"},
    {.name = "ser15", .error_rate = 0.15},
    {.name = "ser30", .error_rate = 0.30},
    {.name = "ser45", .error_rate = 0.45},
}};

struct Benchmark {
  std::string_view id, file_name, summary;
  std::uint64_t fingerprint;
};

constexpr std::array<Benchmark, 3> benchmarks{{
    {"cr", "CamRestaurants", "Cambridge restaurants", 0xdd03ff4881f22e07},
    {"sfr", "SFRestaurants", "San Francisco restaurants", 0x63a0cc3e63e1e394},
    {"lap11", "Laptops11", "Laptops", 0xa764b9d2263f7d92},
}};

constexpr std::string_view demo = "demo";
constexpr std::string_view rules_suffix = "-rules.json";
constexpr std::string_view database_suffix = "-dbase.db";

std::vector<fs::path> get_search_directories(const DataFolders& directories) {
  std::vector<fs::path> all;
  for (const fs::path& root : directories) all.insert(all.end(), {root / "pydial", root});
  return all;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

struct DomainFiles {
  fs::path rules, database;

  bool is_complete() const { return is_file(rules) && is_file(database); }
};

// Stops at the first directory with either file, so that an incomplete pair is an error, not shadowed by other data.
std::optional<DomainFiles> find_files(std::string_view name, const DataFolders& directories) {
  for (const fs::path& directory : get_search_directories(directories)) {
    DomainFiles files{directory / format_text("{}{}", name, rules_suffix),
                      directory / format_text("{}{}", name, database_suffix)};
    if (is_file(files.rules) || is_file(files.database)) return files;
  }
  return std::nullopt;
}

std::set<std::string> list_user_domains(const DataFolders& directories) {
  std::set<std::string> names;
  for (const fs::path& directory : get_search_directories(directories)) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
      const std::string file = entry.path().filename().string();
      for (const std::string_view suffix : {rules_suffix, database_suffix}) {
        if (file.ends_with(suffix) && file != suffix && !file.starts_with('.')) {
          names.insert(file.substr(0, file.size() - suffix.size()));
        }
      }
    }
  }
  std::erase_if(names, [](const std::string& name) {
    return name == demo || std::ranges::contains(benchmarks, name, &Benchmark::id);
  });
  return names;
}

std::string describe_setting(const Setting& setting) {
  std::string text = "no recognition errors";
  if (setting.error_rate > 0) {
    text = format_text("{:.0f}% recognition errors, {}", 100 * setting.error_rate,
                       setting.nbest_model == nullptr ? "one hypothesis" : "n-best lists");
  }
  if (!setting.masks) text += ", no action masks";
  if (setting.unfriendly) text += ", unfriendly users";
  return text;
}

}  // namespace

std::vector<TaskEntry> list_tasks(const DataFolders& directories) {
  std::vector<TaskEntry> tasks;
  const auto add = [&](std::string_view domain, std::string_view summary, bool available) {
    for (const Setting& setting : settings) {
      tasks.push_back({format_text("{}/{}", domain, setting.name),
                       format_text("{}: {}", summary, describe_setting(setting)), available});
    }
  };
  const auto has_files = [&](std::string_view name) {
    return find_files(name, directories).value_or(DomainFiles{}).is_complete();
  };
  add(demo, "Invented restaurants, built in", true);
  for (const Benchmark& domain : benchmarks) add(domain.id, domain.summary, has_files(domain.file_name));
  for (const std::string& name : list_user_domains(directories)) {
    const auto* const benchmark = std::ranges::find(benchmarks, name, &Benchmark::file_name);
    add(name,
        benchmark == benchmarks.end() ? "From the data directory"
                                      : format_text("The same domain as {}, by the name of its files", benchmark->id),
        has_files(name));
  }
  return tasks;
}

TaskSource find_task(std::string_view id, const DataFolders& directories) {
  const std::size_t slash = id.find('/');
  const std::string_view domain = id.substr(0, slash);
  const auto* const setting = std::ranges::find(settings, id.substr(slash + 1), &Setting::name);
  if (slash == std::string_view::npos || setting == settings.end()) {
    throw BadInput("unknown task '{}': the settings are env1 to env6, ser0, ser15, ser30 and ser45", id);
  }
  if (domain == demo) return {std::string(id), *setting, make_demo_domain()};

  const auto* const benchmark = std::ranges::find(benchmarks, domain, &Benchmark::id);
  const bool is_benchmark = benchmark != benchmarks.end();
  const std::string_view name = is_benchmark ? benchmark->file_name : domain;
  const std::string_view hint = is_benchmark ? "; run `dialgym data get pydial`" : "";
  const std::optional<DomainFiles> files = find_files(name, directories);
  if (!files) {
    std::string searched;
    for (const fs::path& directory : get_search_directories(directories)) {
      searched += (searched.empty() ? "" : ", ") + directory.string();
    }
    throw BadInput("the task {} needs {}{} and {}{}, which are in none of these directories: {}{}", id, name,
                   rules_suffix, name, database_suffix, searched, hint);
  }
  if (!files->is_complete()) {
    const bool has_rules = is_file(files->rules);
    throw BadInput("the task {} needs {} beside {}{}", id, (has_rules ? files->database : files->rules).string(),
                   (has_rules ? files->rules : files->database).filename().string(), hint);
  }
  return {std::string(id), *setting, read_domain(name, files->rules, files->database),
          is_benchmark ? std::optional(benchmark->fingerprint) : std::nullopt};
}

}  // namespace dialgym::slot_filling
