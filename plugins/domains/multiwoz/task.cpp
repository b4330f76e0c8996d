#include "multiwoz/task.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <system_error>

#include <dialgym/error.hpp>

#include "multiwoz/data_file.hpp"

namespace dialgym::multiwoz {
namespace {

namespace fs = std::filesystem;

struct Setting {
  std::string_view id, summary;
  bool is_strict;
  double error_rate;
};

constexpr Setting settings[]{
    {"multiwoz/convlab3", "MultiWOZ 2.1 exactly as ConvLab-3 simulates and scores it", false, 0},
    {"multiwoz/strict", "MultiWOZ 2.1, where only true answers to the user's questions count", true, 0},
    {"multiwoz/noisy", "multiwoz/strict with 30% errors, and a belief over each slot's values", true, 0.3},
};

const Setting& find_setting(std::string_view id) {
  const auto* setting = std::ranges::find(settings, id, &Setting::id);
  if (setting == std::end(settings)) {
    throw BadInput("unknown task '{}': multiwoz has the settings convlab3, strict and noisy", id);
  }
  return *setting;
}

double get_error_rate(std::string_view id, const TaskOptions& options) {
  const double own_rate = find_setting(id).error_rate;
  if (options.error_rate == task_error_rate) return own_rate;
  if (options.error_rate < 0) {
    throw BadInput("task.error_rate is {}; expected 0 to 1, or -1 for the setting's own", options.error_rate);
  }
  if (own_rate == 0 && options.error_rate > 0) {
    throw BadInput("task.error_rate is {}, but {} has no error channel; use multiwoz/noisy", options.error_rate, id);
  }
  return options.error_rate;
}

std::optional<fs::path> find_data_file(const DataFolders& directories) {
  for (const fs::path& directory : directories) {
    std::error_code ignored;
    if (fs::is_regular_file(directory / data_file_path, ignored)) return directory / data_file_path;
  }
  return std::nullopt;
}

fs::path require_data_file(std::string_view id, const DataFolders& directories) {
  find_setting(id);
  if (const auto path = find_data_file(directories)) return *path;
  std::string searched;
  for (const fs::path& directory : directories) searched += (searched.empty() ? "" : ", ") + directory.string();
  throw BadInput("the task {} needs MultiWOZ: {}. None of these directories has {}: {}", id, data_commands,
                 data_file_path, searched);
}

std::unique_ptr<const Model> load_model(const fs::path& path, Rules rules) {
  try {
    const std::size_t size = fs::file_size(path);
    if (size > max_data_file_size) throw BadInput("it has {} bytes; the limit is {}", size, max_data_file_size);
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) throw BadInput("it is unreadable");
    normalize_text_file(text);
    if (!is_data_intact(text)) throw BadInput("it is damaged: its first line does not have its format and checksum");
    return std::make_unique<const Model>(rules, get_data_records(text));
  } catch (const BadInput& error) {
    throw BadInput("cannot load {}: {}; {}", path.string(), error.what(), data_commands);
  }
}

}  // namespace

std::vector<TaskEntry> list_tasks(const DataFolders& directories) {
  const bool is_available = find_data_file(directories).has_value();
  std::vector<TaskEntry> tasks;
  for (const Setting& setting : settings)
    tasks.push_back({std::string(setting.id), std::string(setting.summary), is_available});
  return tasks;
}

const std::string& format_slot_name(Domain domain, Slot slot) {
  static const auto names = [] {
    PerDomain<PerSlot<std::string>> all;
    for (std::size_t index = 0; index < all.elements.size() * slot_count; ++index) {
      const auto own_domain = static_cast<Domain>(index / slot_count);
      const auto own_slot = static_cast<Slot>(index % slot_count);
      std::string& name = all[own_domain][own_slot] = schemas[own_domain].name;
      if (own_slot != Slot::none) name.append("-").append(get_act_name(own_domain, own_slot));
      std::ranges::replace(name, ' ', '_');
    }
    return all;
  }();
  return names[domain][slot];
}

Task::Task(std::string_view id, const TaskOptions& task_options, const DataFolders& directories)
    : options(task_options),
      data_path(require_data_file(id, directories)),
      model(load_model(data_path, {.is_strict = find_setting(id).is_strict,
                                   .is_noisy = find_setting(id).error_rate > 0,
                                   .adds_booking_reference = options.adds_booking_reference,
                                   .rewards_user_completion = options.rewards_user_completion})),
      channel(model->rules.is_noisy ? std::make_unique<const Channel>(*model, get_error_rate(id, options)) : nullptr),
      composite(*model, options.composite_count),
      task_spec(make_task_spec(id, get_error_rate(id, options), *this)),
      token_corpus(*model, composite, task_spec) {}

}  // namespace dialgym::multiwoz
