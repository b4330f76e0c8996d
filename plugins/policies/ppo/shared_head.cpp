#include "shared_head.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

namespace dialgym::ppo {
namespace {

// A slot has few cells, and the context has many inputs. This lets both move at a similar rate under Adam.
constexpr float cell_gain = 3;

}  // namespace

SharedHead::SharedHead(const TaskSpec& task, const SubtaskView& view, std::span<const Action> logits)
    : slot_count_(task.slots.size()),
      role_count_(view.get_role_count()),
      input_cells_(view.get_first_cell()),
      subtasks_(task.subtasks.size()) {
  std::vector<Eigen::Index> slot_columns(slot_count_, DG_NONE);
  for (std::size_t slot = 0; slot < slot_count_; ++slot) {
    if (task.slots[slot].subtask == DG_NONE) continue;
    std::vector<std::size_t>& slots = subtasks_[static_cast<std::size_t>(task.slots[slot].subtask)].slots;
    slot_columns[slot] = std::ssize(slots);
    slots.push_back(slot);
  }
  const auto get_slot_column = [&](std::int32_t slot) {
    return slot == DG_NONE ? Eigen::Index{DG_NONE} : slot_columns[static_cast<std::size_t>(slot)];
  };
  for (const auto [slot, role] : view.get_cells()) input_cells_.push_back({get_slot_column(slot), role});

  // Logits of the same kind, slot and subtask, such as one act at several ranks, differ by their order.
  std::map<std::tuple<std::string, std::int32_t, std::int32_t>, std::size_t> occurrences;
  std::map<std::tuple<std::string, std::size_t, bool, bool>, std::size_t> types;
  for (const auto& [name, kind, slot, subtask] : logits) {
    const std::size_t ordinal = occurrences[{kind, slot, subtask}]++;
    if (get_slot_column(slot) != DG_NONE) {
      subtasks_[static_cast<std::size_t>(task.slots[static_cast<std::size_t>(slot)].subtask)].slot_logits.push_back(
          {logit_types_.size(), get_slot_column(slot)});
    }
    logit_types_.push_back(
        types.try_emplace({kind, ordinal, slot == DG_NONE, subtask == DG_NONE}, types.size()).first->second);
  }
  type_count_ = types.size();
  for (std::int32_t index = 0; Subtask& subtask : subtasks_) {
    for (std::size_t logit = 0; logit < logits.size(); ++logit)
      subtask.type_terms.push_back((2 * logit_types_[logit]) + (logits[logit].subtask == index ? 1 : 0));
    ++index;
  }
}

std::vector<float> SharedHead::convert_initial_logits(std::span<const float> logits) const {
  std::vector<float> mlp_outputs(get_mlp_output_count());
  for (std::size_t logit = 0; logit < logits.size(); ++logit)
    mlp_outputs[2 * logit_types_[logit]] = mlp_outputs[(2 * logit_types_[logit]) + 1] = logits[logit];
  return mlp_outputs;
}

// The weights of the roles start at 0, so that a role that cloning never sees adds no noise.
void SharedHead::initialise(std::span<float> parameters, Random& random) const {
  constexpr double embedding_bound = 0.2;
  constexpr double type_bound = 0.1;
  const auto fill_uniformly = [&](std::span<float> values, double bound) {
    for (float& value : values) value = static_cast<float>(bound * ((2 * random.uniform()) - 1));
  };
  fill_uniformly(parameters.first(get_role_offset(0)), embedding_bound);
  fill_uniformly(parameters.subspan(get_role_offset(role_count_)), type_bound);
}

// The first index of an input is its active subtask.
SharedHead::SlotColumns SharedHead::compute_hidden(std::span<const float> parameters, Input input,
                                                   std::span<const float> mlp_outputs) const {
  const std::vector<std::size_t>& slots = subtasks_[input.indices.front()].slots;
  SlotColumns hidden(hidden_size, std::ssize(slots));
  for (Eigen::Index column = 0; const std::size_t slot : slots)
    hidden.col(column++) =
        Hidden::Map(&mlp_outputs[get_context_offset()]) + Hidden::Map(&parameters[slot * hidden_size]);
  for (std::size_t entry = 0; entry < input.indices.size(); ++entry) {
    const auto [column, role] = input_cells_[input.indices[entry]];
    if (column >= 0 && column < hidden.cols())
      hidden.col(column) += cell_gain * input.values[entry] * Hidden::Map(&parameters[get_role_offset(role)]);
  }
  hidden = hidden.cwiseMax(0.0F);
  return hidden;
}

void SharedHead::forward(std::span<const float> parameters, Input input, std::span<const float> mlp_outputs,
                         std::span<float> logits) const {
  const Subtask& subtask = subtasks_[input.indices.front()];
  for (std::size_t logit = 0; logit < logits.size(); ++logit) logits[logit] = mlp_outputs[subtask.type_terms[logit]];
  const SlotColumns hidden = compute_hidden(parameters, input, mlp_outputs);
  for (const auto [logit, column] : subtask.slot_logits)
    logits[logit] += hidden.col(column).dot(Hidden::Map(&parameters[get_type_offset(logit)]));
}

void SharedHead::backward(std::span<const float> parameters, Input input, std::span<const float> mlp_outputs,
                          std::span<const float> logit_gradient, std::span<float> mlp_gradient,
                          std::span<float> parameter_gradient) const {
  const Subtask& subtask = subtasks_[input.indices.front()];
  std::ranges::fill(mlp_gradient, 0.0F);
  for (std::size_t logit = 0; logit < logit_gradient.size(); ++logit) {
    mlp_gradient[subtask.type_terms[logit]] += logit_gradient[logit];
  }
  const SlotColumns hidden = compute_hidden(parameters, input, mlp_outputs);
  SlotColumns hidden_gradient = SlotColumns::Zero(hidden_size, hidden.cols());
  for (const auto [logit, column] : subtask.slot_logits) {
    hidden_gradient.col(column) += logit_gradient[logit] * Hidden::Map(&parameters[get_type_offset(logit)]);
    Hidden::Map(&parameter_gradient[get_type_offset(logit)]) += logit_gradient[logit] * hidden.col(column);
  }
  hidden_gradient = (hidden.array() > 0).select(hidden_gradient, 0.0F);
  for (Eigen::Index column = 0; const std::size_t slot : subtask.slots) {
    Hidden::Map(&mlp_gradient[get_context_offset()]) += hidden_gradient.col(column);
    Hidden::Map(&parameter_gradient[slot * hidden_size]) += hidden_gradient.col(column++);
  }
  for (std::size_t entry = 0; entry < input.indices.size(); ++entry) {
    const auto [column, role] = input_cells_[input.indices[entry]];
    if (column >= 0 && column < hidden.cols())
      Hidden::Map(&parameter_gradient[get_role_offset(role)]) +=
          cell_gain * input.values[entry] * hidden_gradient.col(column);
  }
}

}  // namespace dialgym::ppo
