// Lists the slot-filling tasks, and locates their data files.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/domain_types.hpp>

#include "dialogue/error_channel.hpp"
#include "slot_filling/domain_data.hpp"

namespace dialgym::slot_filling {

struct Setting {
  std::string_view name;
  double error_rate = 0;
  const dialogue::NBestModel* nbest_model = nullptr;
  bool masks = true;
  bool unfriendly = false;
};

struct TaskSource {
  std::string id;
  Setting setting;
  DomainData data;
  std::optional<std::uint64_t> fingerprint{};  // Expected, for a benchmark domain.
};

// Lists directories, and opens no file.
std::vector<TaskEntry> list_tasks(const DataFolders& directories);

// Throws BadInput.
TaskSource find_task(std::string_view id, const DataFolders& directories);

}  // namespace dialgym::slot_filling
