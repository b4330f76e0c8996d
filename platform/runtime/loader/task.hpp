#pragma once

#include <memory>
#include <string>
#include <vector>

#include <dialgym/abi/action_sets.h>
#include <dialgym/abi/corpus.h>
#include <dialgym/abi/tracking.h>
#include <dialgym/database.hpp>
#include <dialgym/domain_types.hpp>
#include <dialgym/spec.hpp>

#include "budget.hpp"
#include "options.hpp"
#include "plugin.hpp"

namespace dialgym::host {

// Appended to the name of a data file while a later file of the task has that name.
inline constexpr char namesake_suffix = '/';

std::vector<TaskEntry> list_tasks(const Plugin& domain);

// Throws a contract error unless the groups cover the vector in order, and point at entries and slots that exist.
void check_layout(const Plugin& plugin, const Layout& layout, std::size_t slot_count);

// An open task. Immutable, so threads can share it. It must outlive the environments, encoders and agents made for it.
class Task {
 public:
  // Reads the `task.*` keys of `overrides`.
  Task(Plugin domain, const std::string& id, const Overrides& overrides = {});
  Task(const Task&) = delete;

  const Plugin& plugin() const { return plugin_; }
  const OptionValues& options() const { return options_; }
  const TaskSpec& spec() const { return spec_; }
  const dg_task_spec& abi_spec() const { return abi_spec_; }
  // Of the files that it read, as they were when it opened.
  const Checksums& data_checksums() const { return data_checksums_; }
  const dg_task* handle() const { return handle_.get(); }

  // The task's own extension, or else its plugin's. Null if there is none.
  template <class Functions>
  const Functions* extension(std::string_view id) const {
    return extensions_.find<Functions>(id);
  }
  bool has(std::string_view extension_id) const { return extension<void>(extension_id) != nullptr; }
  // Unless it has the extension, throws BadInput, which says that `requester` cannot work on this task.
  void require(std::string_view extension_id, std::string_view requester) const;

  // They are looked up once, since a step may call them. The task must have the extension.
  const dg_action_sets_functions& get_action_sets_functions() const { return *action_sets_; }
  const dg_belief_input_functions& get_belief_input_functions() const { return *belief_input_; }
  // Throws BadInput if the task lacks the acts extension.
  dg_database get_database() const;

  // Whether a report may show its dialogues.
  bool is_data_public() const {
    return spec_.data_visibility == DG_DATA_UNDECLARED ? spec_.data_files.empty()
                                                       : spec_.data_visibility == DG_DATA_PUBLIC;
  }

  // One line of JSON.
  std::string transcript(Script script, bool reveal_hidden) const;
  // Null if there is none.
  const dg_corpus* corpus(bool held_out) const;
  dg_budget default_budget() const;

 private:
  Plugin plugin_;
  OptionValues options_;
  ExtensionSet extensions_;
  std::unique_ptr<dg_task, void (*)(dg_task*)> handle_;
  dg_task_spec abi_spec_{};
  TaskSpec spec_;
  Checksums data_checksums_;
  const dg_action_sets_functions* action_sets_ = nullptr;
  const dg_belief_input_functions* belief_input_ = nullptr;
};

inline dg_script to_abi(Script script) { return {script.seed, script.actions.size(), script.actions.data()}; }

}  // namespace dialgym::host
