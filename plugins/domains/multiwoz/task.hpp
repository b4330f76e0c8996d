// A MultiWOZ task: its options, its data and its spec.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/entry_roles.h>
#include <dialgym/domain_types.hpp>
#include <dialgym/spec.hpp>

#include "multiwoz/channel.hpp"
#include "multiwoz/corpus.hpp"

namespace dialgym::multiwoz {

inline constexpr double task_error_rate = -1;  // Selects the task's own.

struct TaskOptions {
  std::size_t composite_count = 0;  // 0 for the multi-binary action space.
  bool has_masks = true;
  bool adds_booking_reference = false;
  bool rewards_user_completion = false;
  double error_rate = task_error_rate;
};

std::vector<TaskEntry> list_tasks(const DataFolders& directories);

// "hotel-price_range", as the spec and full acts name a slot. The slot `none` is the domain's name alone.
const std::string& format_slot_name(Domain domain, Slot slot);

// Not copyable, since its members refer to each other.
struct Task {
  // Throws BadInput for an unknown id, and for data that is missing or damaged.
  Task(std::string_view id, const TaskOptions& task_options, const DataFolders& directories);

  const TaskSpec& spec() const { return task_spec; }

  TaskOptions options;
  std::filesystem::path data_path;
  std::unique_ptr<const Model> model;
  std::unique_ptr<const Channel> channel;  // Null without noise.
  CompositeActions composite;
  PerDomain<PerSlot<std::int32_t>> slot_indexes;  // Into the spec's slots, or DG_NONE.
  std::vector<dg_entry_role> entry_roles;
  dg_entry_roles entry_roles_extension{};
  TaskSpec task_spec;
  TokenCorpus token_corpus;
};

// layout.cpp. Also fills `task.slot_indexes` and the roles.
TaskSpec make_task_spec(std::string_view id, double error_rate, Task& task);

}  // namespace dialgym::multiwoz
