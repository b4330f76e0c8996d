// A baseline that shows how much of a task its mask solves.
#include <algorithm>
#include <numeric>
#include <sstream>

#include <dialgym/policy.hpp>

#include "action_order.hpp"

namespace dialgym::fixed_order {
namespace {

std::vector<std::int32_t> parse_actions(std::string text, const TaskSpec& task) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream names(text);
  std::vector<std::int32_t> indexes;
  for (std::string name; names >> name;) {
    const auto found = std::ranges::find(task.actions, name, &Action::name);
    if (found == task.actions.end()) {
      throw BadInput("the option order has '{:.80}', which is not an action of {}; see `dialgym describe {}`", name,
                     task.id, task.id);
    }
    indexes.push_back(static_cast<std::int32_t>(found - task.actions.begin()));
  }
  if (indexes.empty()) {
    indexes.resize(task.actions.size());
    std::ranges::iota(indexes, 0);
  }
  return indexes;
}

class FixedOrder final : public Policy {
 public:
  explicit FixedOrder(const Setup& setup)
      : order_{parse_actions(setup.settings.text("order"), setup.task), setup.settings.text("mode") == "priority"} {}

  std::size_t memory_width() const override { return 1; }

  void act(const PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      float& stored_position = row(batch.memory, index)[0];
      auto position = static_cast<std::size_t>(stored_position);
      batch.actions[index] = order_.select_action(row(batch.masks, index), position);
      stored_position = static_cast<float>(position);
    }
  }

 private:
  ActionOrder order_;
};

}  // namespace
}  // namespace dialgym::fixed_order

DIALGYM_EXPORT(dialgym::policy<dialgym::fixed_order::FixedOrder>({
    .id = "fixed-order",
    .version = "1",
    .summary = "A fixed order of actions, skipping those that the mask forbids.",
    .options = {dialgym::Option::text("order", "",
                                      "Action names, separated by commas or spaces. Empty for all actions."),
                dialgym::Option::choice("mode", "sequence", "sequence|priority",
                                        "Whether a turn continues after the previous action, or starts at the first.")},
    .requirements = DG_IGNORES_FEATURES,
}))
