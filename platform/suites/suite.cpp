#include "suite.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/support/text.hpp"
#include "platform/runtime/support/toml.hpp"
#include "platform/runtime/training/dialogue_system.hpp"
#include "platform/runtime/training/run_request.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;
// The names of a task, an encoder and a policy.
using CellKey = std::array<std::string, 3>;

constexpr std::array axes{"tasks", "encoders", "policies"};
constexpr std::array axis_keys{"task", "encoder", "policy"};
constexpr double max_run_count = 100'000;

void check_run_count(double run_count) {
  if (run_count > max_run_count)
    throw BadInput("the suite has {:.0f} runs, more than the limit of {:.0f}", run_count, max_run_count);
}

void check_known_keys(const Json& table, const Names& known_keys, std::string_view table_name) {
  if (!table.is_object()) throw BadInput("{} must be a table", table_name);
  for (const auto& [key, value] : table.items()) {
    if (!std::ranges::contains(known_keys, key))
      throw BadInput("unknown key '{}' in {}; {}", key, table_name, suggest_name(key, known_keys));
  }
}

// A scalar is treated as a list of one element.
Names read_list(const Json& table, const char* key, Names fallback) {
  if (!table.contains(key)) return fallback;
  Names names;
  std::set<std::string> seen;
  for (const Json& item : table[key]) {
    if (table[key].is_object() || item.is_structured()) {
      throw BadInput("{} must be a list of names or numbers; options belong in [variants.NAME] or [grid]", key);
    }
    names.push_back(item.is_string() ? item.get<std::string>() : dump_json(item));
    if (names.back().empty()) throw BadInput("{} lists an empty name", key);
    if (!seen.insert(names.back()).second) throw BadInput("{} lists {} twice", key, names.back());
  }
  if (names.empty()) throw BadInput("{} is empty", key);
  return names;
}

void apply_skip_rule(const Json& rule, std::vector<CellKey>& cell_keys, const std::array<Names, 3>& lists) {
  check_known_keys(rule, {std::from_range, axes}, "[[skip]]");
  std::array<std::set<std::string>, 3> skipped_names;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    for (const std::string& pattern : read_list(rule, axes[axis], {"*"})) {
      auto found = lists[axis] | std::views::filter([&](const auto& name) { return matches_glob(pattern, name); });
      if (found.empty()) throw BadInput("[[skip]] names '{}', which matches none of the {}", pattern, axes[axis]);
      skipped_names[axis].insert_range(found);
    }
  }
  std::erase_if(cell_keys, [&](const CellKey& cell) {
    return skipped_names[0].contains(cell[0]) && skipped_names[1].contains(cell[1]) &&
           skipped_names[2].contains(cell[2]);
  });
}

std::vector<CellKey> list_cell_keys(const Json& table, std::size_t seed_count) {
  const std::array lists{read_list(table, "tasks", {}), read_list(table, "encoders", {""}),
                         read_list(table, "policies", {})};
  auto run_count = static_cast<double>(seed_count);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (lists[axis].empty()) throw BadInput("the suite lists no {}", axes[axis]);
    run_count *= static_cast<double>(lists[axis].size());
  }
  check_run_count(run_count);
  std::vector<CellKey> cell_keys;
  for (const auto& [task, encoder, policy] : std::views::cartesian_product(lists[0], lists[1], lists[2])) {
    cell_keys.push_back({task, encoder, policy});
  }
  const Json rules = table.value("skip", Json::array());
  for (const Json& rule : rules.is_array() ? rules : Json::array({rules})) apply_skip_rule(rule, cell_keys, lists);
  if (cell_keys.empty()) throw BadInput("[[skip]] leaves no run");
  return cell_keys;
}

// A library or a saved run is named by the last component of its path.
std::string get_short_name(const std::string& name) {
  fs::path path = fs::path(name).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return path.extension() == ".so" ? path.stem() : path.filename();
}

std::string make_cell_directory(const CellKey& names) {
  std::string directory = format_text("{}/{}/{}", names[0], names[1], names[2]);
  char previous = '/';
  for (char& character : directory) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_safe = std::isalnum(byte) != 0 || byte > 127 || character == '-' || character == '+';
    if (!is_safe && (previous == '/' || (character != '.' && character != '/'))) character = '_';
    previous = character;
  }
  return directory;
}

// Calls `read`, and adds the cell's name to its error.
void name_cell_in_errors(const CellKey& cell_key, const GridPoint& point, const auto& read) {
  try {
    read();
  } catch (const BadInput& error) {
    throw BadInput("{}, {}{}{}{}{}: {}", cell_key[0], cell_key[1], cell_key[1].empty() ? "" : ", ", cell_key[2],
                   point.empty() ? "" : ", ", format_grid_point(point), error.what());
  }
}

// The first three from 101 that are not in `seeds`.
std::vector<std::uint64_t> make_default_tuning_seeds(const std::vector<std::uint64_t>& seeds) {
  const std::set<std::uint64_t> excluded(seeds.begin(), seeds.end());
  std::vector<std::uint64_t> tuning_seeds;
  for (std::uint64_t seed = 101; tuning_seeds.size() < 3; ++seed) {
    if (!excluded.contains(seed)) tuning_seeds.push_back(seed);
  }
  return tuning_seeds;
}

// The cells that differ only in their point of the grid.
struct CellGroup {
  CellKey key;
  RunConfig config;
  Grid grid{};  // The part of the suite's grid that applies.
};

class SuiteReader {
 public:
  SuiteReader(const fs::path& file, SuiteCommand command)
      : table_(read_toml(file)), base_directory_(fs::absolute(file).parent_path()), command_(command) {}

  Suite read_suite() {
    read_shared_settings();
    read_grid();
    Suite suite{.cells = {}, .seeds = read_seeds("seeds", {"1"})};
    base_config_.seed = suite.seeds.back();
    read_tuning_seeds(suite);
    const std::size_t seed_count = (command_ == SuiteCommand::tune ? suite.tuning_seeds : suite.seeds).size();

    // The runs are counted before the cells are created, which takes milliseconds for each.
    std::vector<CellGroup> groups;
    std::set<CellKey> group_keys;
    double run_count = 0;
    for (const CellKey& cell_key : list_cell_keys(table_, seed_count)) {
      name_cell_in_errors(cell_key, {}, [&] {
        CellGroup group = make_group(cell_key);
        if (!group_keys.insert(group.key).second) return;
        run_count += static_cast<double>(count_grid_points(group.grid) * seed_count);
        groups.push_back(std::move(group));
      });
    }
    check_run_count(run_count);
    check_grid_keys_used(groups);
    for (const CellGroup& group : groups) add_cells(group, suite.cells);
    return suite;
  }

 private:
  void read_shared_settings() {
    if (table_.contains("task") && table_.contains("policy") && !table_.contains("tasks") &&
        !table_.contains("policies")) {
      throw BadInput("it is the config of one run, for `dialgym run`; a suite has the lists `tasks` and `policies`");
    }
    Json shared = table_;
    for (const char* key : axis_keys) {
      if (shared.value(key, Json()).is_object()) shared.erase(key);
    }
    check_known_keys(shared,
                     {"tasks", "encoders", "policies", "seeds", "tuning_seeds", "train", "train_on", "train_block",
                      "test", "eval_every", "validation", "set", "grid", "variants", "skip"},
                     "the suite");
    shared = table_;
    for (const char* key : {"tasks", "encoders", "policies", "seeds", "tuning_seeds", "grid", "variants", "skip"}) {
      shared.erase(key);
    }
    apply_settings(shared, base_config_);
    variants_ = table_.value("variants", Json::object());
    if (!variants_.is_object()) throw BadInput("each variant must be a table, [variants.NAME]");
  }

  void read_grid() {
    grid_ = parse_grid(table_.value("grid", Json::object()));
    for (const std::string& key : std::views::keys(grid_)) {
      if (is_key_set(base_config_, key))
        throw BadInput("{} is in [grid] and is also set for every run; remove one", key);
      if (command_ == SuiteCommand::tune && key.starts_with("task.")) {
        throw BadInput(
            "{} in [grid] changes the task, so `tune` would choose the easiest; move it to [set], or list a variant "
            "for "
            "each value in `tasks`",
            key);
      }
    }
  }

  static bool is_key_set(const RunConfig& config, const std::string& key) {
    return key == "train" ? config.train_is_set : config.options.contains(key);
  }

  std::vector<std::uint64_t> read_seeds(const char* key, Names fallback) const {
    std::vector<std::uint64_t> seeds;
    std::set<std::uint64_t> unique_seeds;
    for (RunConfig config; const std::string& seed : read_list(table_, key, std::move(fallback))) {
      config.set("seed", seed);
      if (!unique_seeds.insert(config.seed).second) throw BadInput("{} lists {} twice", key, config.seed);
      seeds.push_back(config.seed);
    }
    return seeds;
  }

  void read_tuning_seeds(Suite& suite) const {
    suite.tuning_seeds = read_seeds("tuning_seeds", {});
    const std::set<std::uint64_t> test_seeds(suite.seeds.begin(), suite.seeds.end());
    for (const std::uint64_t seed : suite.tuning_seeds) {
      if (test_seeds.contains(seed))
        throw BadInput("{} is in both seeds and tuning_seeds, which must be disjoint", seed);
    }
    if (suite.tuning_seeds.empty()) suite.tuning_seeds = make_default_tuning_seeds(suite.seeds);
  }

  void apply_settings(const Json& settings, RunConfig& config) const {
    const std::uint64_t seed = config.seed;
    config.set_all(settings, base_directory_);
    if (config.seed != seed) throw BadInput("only `seeds` may set the seed");
  }

  RunConfig make_config(const CellKey& cell_key) const {
    RunConfig config = base_config_;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (!cell_key[axis].empty()) apply_settings({{axis_keys[axis], cell_key[axis]}}, config);
    }
    for (const std::string& name : cell_key) {
      if (!variants_.contains(name)) continue;
      if (!variants_[name].is_object()) throw BadInput("the variant {} must be a table, [variants.NAME]", name);
      apply_settings(variants_[name], config);
    }
    return config;
  }

  CellGroup make_group(const CellKey& cell_key) {
    CellGroup group{cell_key, make_config(cell_key)};
    RunConfig& config = group.config;
    const Plugin policy = registry_.find(DG_PLUGIN_POLICY, config.policy);
    if (policy.needs(DG_IGNORES_FEATURES)) {
      // A policy that ignores features runs once for all encoders.
      if (!config.encoder.empty() && !fs::is_directory(config.encoder))
        registry_.find(DG_PLUGIN_ENCODER, config.encoder);
      group.key[1].clear();
      config = make_config(group.key);
      config.encoder.clear();
      std::erase_if(config.options, [](const auto& option) { return option.first.starts_with("encoder."); });
    }
    if (grid_.empty()) return group;
    Names keys = list_option_keys(registry_, config);
    if (policy.extension<void>(DG_EXTENSION_LEARNING) != nullptr) keys.emplace_back("train");
    for (const std::string& key : keys) {
      if (grid_.contains(key) && !is_key_set(config, key)) group.grid[key] = grid_[key];
    }
    known_grid_keys_.insert_range(keys);
    return group;
  }

  void check_grid_keys_used(std::span<const CellGroup> groups) const {
    for (const std::string& key : std::views::keys(grid_)) {
      if (std::ranges::any_of(groups, [&](const CellGroup& group) { return group.grid.contains(key); })) continue;
      if (known_grid_keys_.contains(key)) throw BadInput("{} in [grid] has no effect, because variants set it", key);
      throw BadInput("{} in [grid] is no option of the suite's plugins; {}", key,
                     suggest_key(key, Names(std::from_range, known_grid_keys_), "`dialgym describe NAME` lists them"));
    }
  }

  void add_cells(const CellGroup& group, std::vector<Cell>& cells) {
    std::map<std::string, std::string> points_by_checksum;
    for (const GridPoint& point : expand_grid(group.grid)) {
      name_cell_in_errors(group.key, point, [&] {
        Cell& cell = cells.emplace_back(make_cell(group, point));
        if (points_by_checksum.empty() && !directories_.insert(cell.directory).second) {
          throw BadInput("another cell has the directory {}; name one as a variant", cell.directory);
        }
        cell.directory += make_grid_path(point);
        const auto [entry, is_new] =
            points_by_checksum.emplace(compute_sha256(dump_identity(cell.identity)), format_grid_point(point));
        if (!is_new) throw BadInput("it is the same run as {}; remove one value from [grid]", entry->second);
      });
    }
  }

  Cell make_cell(const CellGroup& group, const GridPoint& point) {
    RunConfig config = group.config;
    for (const auto& [key, value] : point) apply_settings({{key, value}}, config);
    const DialogueSystem system(registry_, config);
    const auto get_display_name = [&](const std::string& name, const Plugin& plugin) {
      if (variants_.contains(name)) return name;
      return parse_script_name(name) ? plugin.id() : get_short_name(name);  // Every starter's file is encoder.py.
    };
    const auto& [task, encoder_name, policy_name] = group.key;
    const std::string policy = get_display_name(policy_name, system.agent().plugin());
    const std::string encoder =
        get_display_name(encoder_name.empty() ? system.config().encoder : encoder_name, system.encoder().plugin());
    Cell cell{make_cell_directory({task, encoder, policy}),
              task,
              encoder,
              policy,
              point,
              system.config(),
              system.make_identity()};
    // The points of a grid are validated at least once, so that they can be compared without their test scores.
    if (!point.empty() && config.eval_every == 0)
      cell.identity.config.eval_every = cell.config.eval_every = cell.config.train;
    return cell;
  }

  Json table_, variants_;
  fs::path base_directory_;
  SuiteCommand command_;
  RunConfig base_config_;
  Grid grid_;
  Registry registry_ = open_registry();
  std::set<std::string> directories_, known_grid_keys_;
};

}  // namespace

Suite read_suite(const fs::path& file, SuiteCommand command) {
  SuiteReader reader(file, command);
  try {
    return reader.read_suite();
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", file.string(), error.what());
  }
}

void write_manifest(const Suite& suite, const fs::path& output_directory) {
  Json cells = Json::array();
  for (const Cell& cell : suite.cells) {
    cells.push_back({{"folder", cell.directory},
                     {"encoder", cell.encoder},
                     {"policy", cell.policy},
                     {"identity", make_json(cell.identity)}});
  }
  write_json(output_directory / manifest_name, {{"format", manifest_format}, {"seeds", suite.seeds}, {"cells", cells}});
}

std::string make_run_name(std::string_view cell_directory, std::uint64_t seed) {
  return format_text("{}/seed-{}", cell_directory, seed);
}

bool matches_glob(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace dialgym::host
