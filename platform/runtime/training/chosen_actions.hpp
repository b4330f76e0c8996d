// What a policy writes in one call: an index for each row, or through its sink a set or a full act.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <dialgym/actions.hpp>

#include "platform/runtime/loader/plugin.hpp"

namespace dialgym::host {

class ChosenActions {
 public:
  // `indexes` is the batch's `actions`. The sink has the functions that `policy` declares, and writes a tag there.
  dg_action_sink make_sink(const Plugin& policy, std::span<std::int32_t> indexes);

  // Valid until the next make_sink.
  ActionView operator[](std::size_t row_index) const {
    const std::int32_t word = indexes_[row_index];
    if (word == DG_ACTION_SET_TAG && !sets_.empty()) return ActionSet(sets_[row_index]);
    if (word == DG_ACTION_ACT_TAG && !acts_.empty()) return std::string_view(acts_[row_index]);
    return word;
  }

 private:
  std::span<std::int32_t> indexes_;
  std::vector<std::vector<std::int32_t>> sets_;
  std::vector<std::string> acts_;
};

}  // namespace dialgym::host
