// Between the C++ spec and the C one.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "../spec.hpp"

namespace dialgym::detail {

// Base of objects that point into themselves.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

inline std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

class AbiLayout : Pinned {
 public:
  explicit AbiLayout(Layout layout) : layout_(std::move(layout)), labels_(c_strings(layout_.labels)) {
    for (const Group& group : layout_.groups) {
      groups_.push_back({group.name.c_str(), group.kind, group.first, group.count, group.slot, group.none_entry,
                         group.dontcare_entry});
    }
    const bool labelled = !labels_.empty() && labels_.size() == layout_.width;
    view_ = {sizeof view_, layout_.width, labelled ? labels_.data() : nullptr, groups_.size(), groups_.data()};
  }

  const dg_layout* get() const { return &view_; }

 private:
  Layout layout_;
  std::vector<const char*> labels_;
  std::vector<dg_group> groups_;
  dg_layout view_{};
};

class AbiSpec : Pinned {
 public:
  explicit AbiSpec(TaskSpec spec)
      : spec_(std::move(spec)),
        observation_(spec_.observation),
        subtasks_(c_strings(spec_.subtasks)),
        causes_(c_strings(spec_.failure_causes)),
        files_(c_strings(spec_.data_files)) {
    for (const Action& action : spec_.actions) {
      actions_.push_back({action.name.c_str(), action.kind.c_str(), action.slot, action.subtask});
    }
    for (const Slot& slot : spec_.slots) slots_.push_back({slot.name.c_str(), slot.subtask, slot.is_constraint});
    view_ = {.size = sizeof view_,
             .id = spec_.id.c_str(),
             .version = spec_.version,
             .max_turns = spec_.max_turns,
             .error_rate = spec_.error_rate,
             .leaks_hidden_state = spec_.leaks_hidden_state,
             .observation = observation_.get(),
             .action_count = actions_.size(),
             .actions = actions_.data(),
             .slot_count = slots_.size(),
             .slots = slots_.data(),
             .subtask_count = subtasks_.size(),
             .subtasks = subtasks_.data(),
             .failure_cause_count = causes_.size(),
             .failure_causes = causes_.data(),
             .data_file_count = files_.size(),
             .data_files = files_.data(),
             .data_visibility = spec_.data_visibility,
             .extension_count = spec_.extensions.size(),
             .extensions = spec_.extensions.data(),
             .is_multi_binary = spec_.is_multi_binary};
  }

  const dg_task_spec* get() const { return &view_; }

 private:
  TaskSpec spec_;
  AbiLayout observation_;
  std::vector<const char*> subtasks_, causes_, files_;
  std::vector<dg_action> actions_;
  std::vector<dg_slot> slots_;
  dg_task_spec view_{};
};

// A copy of a struct that begins with its size, which may be of another release. Members that it lacks are zero.
template <class Sized>
Sized read_sized(const Sized& source) {
  Sized copy{};
  std::memcpy(&copy, &source, std::min(source.size, sizeof copy));
  return copy;
}

inline Layout from_abi(const dg_layout& source) {
  const dg_layout view = read_sized(source);
  Layout layout{.width = view.width};
  if (view.labels != nullptr) layout.labels.assign(view.labels, view.labels + view.width);
  for (const dg_group& group : std::span(view.groups, view.group_count)) {
    layout.groups.push_back(
        {group.name, group.kind, group.first, group.count, group.slot, group.none_entry, group.dontcare_entry});
  }
  return layout;
}

inline TaskSpec from_abi(const dg_task_spec& source) {
  const dg_task_spec view = read_sized(source);
  TaskSpec spec{.id = view.id,
                .version = view.version,
                .max_turns = view.max_turns,
                .error_rate = view.error_rate,
                .leaks_hidden_state = view.leaks_hidden_state,
                .observation = from_abi(*view.observation)};
  for (const dg_action& action : std::span(view.actions, view.action_count)) {
    spec.actions.push_back({action.name, action.kind, action.slot, action.subtask});
  }
  for (const dg_slot& slot : std::span(view.slots, view.slot_count)) {
    spec.slots.push_back({slot.name, slot.subtask, slot.is_constraint});
  }
  spec.subtasks.assign(view.subtasks, view.subtasks + view.subtask_count);
  spec.failure_causes.assign(view.failure_causes, view.failure_causes + view.failure_cause_count);
  spec.data_files.assign(view.data_files, view.data_files + view.data_file_count);
  spec.data_visibility = view.data_visibility;
  spec.extensions.assign(view.extensions, view.extensions + view.extension_count);
  spec.is_multi_binary = view.is_multi_binary;
  return spec;
}

}  // namespace dialgym::detail
