#include "task.hpp"

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <stdexcept>

#include <dialgym/abi/transcript.h>
#include <dialgym/bytes.hpp>
#include <dialgym/data_limits.hpp>
#include <dialgym/detail/spec_abi.hpp>

#include "platform/runtime/support/files.hpp"

namespace dialgym::host {
namespace {

// The size of dg_task_spec in its first release.
constexpr std::size_t min_spec_size = offsetof(dg_task_spec, data_files) + sizeof(void*);

std::vector<const char*> list_data_directories(const Plugin& domain) {
  std::vector<const char*> paths;
  for (const std::filesystem::path& directory : domain.search_paths().data) paths.push_back(directory.c_str());
  return paths;
}

Checksums compute_data_checksums(const TaskSpec& spec, const OptionValues& options) {
  Checksums checksums = options.compute_file_checksums();
  for (const std::filesystem::path file : spec.data_files | std::views::reverse) {
    require_size_within(file, max_data_file_megabytes * megabyte);
    const std::string checksum = compute_file_sha256(file);
    std::string name = file.filename();
    while (checksums.emplace(name, checksum).first->second != checksum) name += namesake_suffix;
  }
  return checksums;
}

bool is_none_or_in_range(std::int32_t index, std::int32_t first, std::size_t count) {
  return index == DG_NONE || (index >= first && std::cmp_less(index - first, count));
}

}  // namespace

std::vector<TaskEntry> list_tasks(const Plugin& domain) {
  std::vector<TaskEntry> entries;
  const dg_task_list list{&entries, [](void* context, const char* id, const char* summary, bool available) {
                            static_cast<std::vector<TaskEntry>*>(context)->emplace_back(id, summary, available);
                          }};
  const std::vector<const char*> paths = list_data_directories(domain);
  domain.call(domain.functions<dg_domain_functions>().list_tasks, dg_data_folders{paths.size(), paths.data()}, list);
  return entries;
}

void check_layout(const Plugin& plugin, const Layout& layout, std::size_t slot_count) {
  constexpr std::size_t width_limit = 1 << 24;
  if (layout.width == 0 || layout.width > width_limit) {
    plugin.throw_contract_error(
        format_text("declares a vector of width {}, which must be from 1 to {}", layout.width, width_limit));
  }
  std::int64_t covered = 0;
  for (const Group& group : layout.groups) {
    const auto count = static_cast<std::size_t>(group.count);
    if (group.first != covered || group.count <= 0 || !is_none_or_in_range(group.slot, 0, slot_count) ||
        !is_none_or_in_range(group.none_entry, group.first, count) ||
        !is_none_or_in_range(group.dontcare_entry, group.first, count)) {
      plugin.throw_contract_error(
          format_text("declares the group '{}' out of order, empty, or with an index out of range", group.name));
    }
    covered += group.count;
  }
  if (!layout.groups.empty() && std::cmp_not_equal(covered, layout.width)) {
    plugin.throw_contract_error(format_text("declares groups that cover {} of {} entries", covered, layout.width));
  }
}

Task::Task(Plugin domain, const std::string& id, const Overrides& overrides)
    : plugin_(std::move(domain)),
      options_(plugin_, overrides),
      extensions_(plugin_.extensions()),
      handle_(nullptr, plugin_.functions<dg_domain_functions>().close_task) {
  const std::vector<dg_setting> settings = options_.settings();
  const std::vector<const char*> paths = list_data_directories(plugin_);
  dg_task* task = nullptr;
  plugin_.call(plugin_.functions<dg_domain_functions>().open_task, id.c_str(),
               dg_settings{settings.size(), settings.data()}, dg_data_folders{paths.size(), paths.data()}, &task);
  handle_.reset(task);
  const dg_task_spec* spec = plugin_.functions<dg_domain_functions>().spec(task);
  if (spec == nullptr || spec->size < min_spec_size) {
    plugin_.throw_contract_error("must return a dg_task_spec whose `size` is sizeof(dg_task_spec)");
  }
  abi_spec_ = detail::read_sized(*spec);
  abi_spec_.size = sizeof abi_spec_;
  spec_ = detail::from_abi(abi_spec_);
  try {
    extensions_.add(spec_.extensions, true);
  } catch (const std::invalid_argument& error) {
    plugin_.throw_contract_error(format_text("declares an invalid extension of {}: {}", id, error.what()));
  }
  check_layout(plugin_, spec_.observation, spec_.slots.size());
  if (spec_.id != id) plugin_.throw_contract_error(format_text("opened '{}' when asked for '{}'", spec_.id, id));
  if (spec_.actions.empty() || spec_.max_turns < 1)
    plugin_.throw_contract_error("declares no actions, or no turn limit");
  for (const Action& action : spec_.actions) {
    if (!is_none_or_in_range(action.slot, 0, spec_.slots.size()) ||
        !is_none_or_in_range(action.subtask, 0, spec_.subtasks.size())) {
      plugin_.throw_contract_error(
          format_text("declares the action '{}' with a slot or subtask that does not exist", action.name));
    }
  }
  action_sets_ = extension<dg_action_sets_functions>(DG_EXTENSION_ACTION_SETS);
  belief_input_ = extension<dg_belief_input_functions>(DG_EXTENSION_BELIEF_INPUT);
  if (spec_.is_multi_binary && action_sets_ == nullptr) {
    plugin_.throw_contract_error("declares a multi-binary task without the extension " DG_EXTENSION_ACTION_SETS);
  }
  data_checksums_ = compute_data_checksums(spec_, options_);
}

dg_database Task::get_database() const {
  require(DG_EXTENSION_ACTS, "a database query");
  return {handle(), extension<dg_acts_functions>(DG_EXTENSION_ACTS)->query};
}

void Task::require(std::string_view extension_id, std::string_view requester) const {
  if (has(extension_id)) return;
  // "dialgym.clean_target/1" reads "clean target".
  std::string name(extension_id.substr(0, extension_id.find('/')).substr(extension_id.find('.') + 1));
  std::ranges::replace(name, '_', ' ');
  throw BadInput("{} needs a task with the {} extension ({}), and {} has none", requester, name, extension_id,
                 spec_.id);
}

std::string Task::transcript(Script script, bool reveal_hidden) const {
  require(DG_EXTENSION_TRANSCRIPT, "a transcript");
  std::string json;
  plugin_.call(extension<dg_transcript_functions>(DG_EXTENSION_TRANSCRIPT)->write, handle(), to_abi(script),
               reveal_hidden, sink_into(json));
  return json;
}

const dg_corpus* Task::corpus(bool held_out) const {
  const auto* corpus = extension<dg_corpus_functions>(DG_EXTENSION_CORPUS);
  return corpus == nullptr ? nullptr : corpus->get(handle(), held_out);
}

dg_budget Task::default_budget() const {
  const auto* functions = extension<dg_budget_functions>(DG_EXTENSION_BUDGET);
  const dg_budget budget = functions == nullptr ? fallback_budget : functions->get(handle());
  if (budget.train > max_budget.train || budget.test == 0 || budget.test > max_budget.test) {
    plugin_.throw_contract_error(format_text(
        "declares a budget of {} training and {} test dialogues, which is out of range", budget.train, budget.test));
  }
  return budget;
}

}  // namespace dialgym::host
