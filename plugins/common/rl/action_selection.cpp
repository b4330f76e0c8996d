#include "action_selection.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

namespace dialgym::rl {

float find_max_value(std::span<const float> values, std::span<const std::uint8_t> mask) {
  // Branchless, because masks are unpredictable.
  constexpr std::array penalty{-std::numeric_limits<float>::infinity(), 0.0F};
  float max_value = penalty[0];
  for (std::size_t action = 0; action < mask.size(); ++action) {
    max_value = std::max(max_value, values[action] + penalty[mask[action] != 0 ? 1 : 0]);
  }
  return max_value;
}

std::int32_t select_greedy_action(std::span<const float> values, std::span<const std::uint8_t> mask) {
  const float max_value = find_max_value(values, mask);
  for (std::size_t action = 0; action < mask.size(); ++action) {
    if (mask[action] != 0 && values[action] == max_value) return static_cast<std::int32_t>(action);
  }
  throw std::runtime_error("no allowed action has a value: the mask is empty, or a feature is not a number");
}

std::int32_t sample_action(std::span<const double> logits, std::span<const std::uint8_t> mask, Random& random) {
  const auto is_allowed = [&](std::size_t action) { return mask[action] != 0; };
  const auto get_score = [&](std::size_t action) { return logits[action] + sample_gumbel(random); };
  return static_cast<std::int32_t>(find_argmax(mask.size(), is_allowed, get_score));
}

std::vector<double> compute_kind_log_prior(const TaskSpec& task) {
  std::unordered_map<std::string_view, double> slot_action_counts;
  for (const Action& action : task.actions) slot_action_counts[action.kind] += action.slot != DG_NONE ? 1 : 0;
  std::vector<double> log_prior;
  log_prior.reserve(task.actions.size());
  for (const Action& action : task.actions) {
    log_prior.push_back(action.slot != DG_NONE ? -std::log(slot_action_counts[action.kind]) : 0);
  }
  return log_prior;
}

}  // namespace dialgym::rl
