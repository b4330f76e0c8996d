// A task's spec as ordinary C++ values. abi/spec.h says what each member means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abi/spec.h"

namespace dialgym {

struct Group {
  std::string name;
  dg_group_kind kind = DG_GROUP_REALS;
  std::int32_t first = 0;
  std::int32_t count = 0;
  std::int32_t slot = DG_NONE;
  std::int32_t none_entry = DG_NONE;
  std::int32_t dontcare_entry = DG_NONE;

  // This group's part of a whole vector.
  template <class T>
  std::span<T> of(std::span<T> vector) const {
    return vector.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count));
  }
};

struct Layout {
  std::size_t width = 0;
  std::vector<std::string> labels{};
  std::vector<Group> groups{};

  // Appends a group with these entries. The reference is valid until the next call.
  Group& add(std::string name, dg_group_kind kind, const std::vector<std::string>& entries) {
    groups.push_back(
        {std::move(name), kind, static_cast<std::int32_t>(width), static_cast<std::int32_t>(entries.size())});
    labels.insert(labels.end(), entries.begin(), entries.end());
    width += entries.size();
    return groups.back();
  }

  // The entry with this label, or DG_NONE.
  std::int32_t find(std::string_view label) const {
    for (std::size_t entry = 0; entry < labels.size(); ++entry) {
      if (labels[entry] == label) return static_cast<std::int32_t>(entry);
    }
    return DG_NONE;
  }
};

struct Slot {
  std::string name;
  std::int32_t subtask = DG_NONE;
  bool is_constraint = false;
};

struct Action {
  std::string name;
  std::string kind;
  std::int32_t slot = DG_NONE;
  std::int32_t subtask = DG_NONE;
};

struct TaskSpec {
  std::string id;
  std::int32_t version = 1;
  std::int32_t max_turns = 0;
  double error_rate = 0;
  bool leaks_hidden_state = false;
  Layout observation{};
  std::vector<Action> actions{};
  std::vector<Slot> slots{};
  std::vector<std::string> subtasks{};
  std::vector<std::string> failure_causes{};
  std::vector<std::string> data_files{};
  dg_data_visibility data_visibility = DG_DATA_UNDECLARED;
  std::vector<dg_extension> extensions{};
  bool is_multi_binary = false;
};

}  // namespace dialgym
