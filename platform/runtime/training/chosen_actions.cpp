#include "chosen_actions.hpp"

#include <algorithm>

namespace dialgym::host {

// A row that is out of range is ignored, so the policy is then reported for the row that it did not write.
dg_action_sink ChosenActions::make_sink(const Plugin& policy, std::span<std::int32_t> indexes) {
  indexes_ = indexes;
  dg_action_sink sink{.context = this};
  if (policy.needs(DG_CHOOSES_SETS)) {
    sets_.resize(std::max(sets_.size(), indexes.size()));
    sink.write_set = [](void* context, std::size_t row_index, const std::int32_t* members, std::size_t count) {
      auto& self = *static_cast<ChosenActions*>(context);
      if (row_index >= self.indexes_.size()) return;
      self.indexes_[row_index] = DG_ACTION_SET_TAG;
      self.sets_[row_index].assign(members, members + count);
    };
  }
  if (policy.needs(DG_CHOOSES_ACTS)) {
    acts_.resize(std::max(acts_.size(), indexes.size()));
    sink.write_act = [](void* context, std::size_t row_index, const char* act, std::size_t length) {
      auto& self = *static_cast<ChosenActions*>(context);
      if (row_index >= self.indexes_.size()) return;
      self.indexes_[row_index] = DG_ACTION_ACT_TAG;
      self.acts_[row_index].assign(act, length);
    };
  }
  return sink;
}

}  // namespace dialgym::host
