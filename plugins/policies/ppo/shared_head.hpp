// The part of the actor whose weights all slots and subtasks share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

#include <dialgym/random.hpp>

#include "rl/replay_buffer.hpp"
#include "subtask_view.hpp"

namespace dialgym::ppo {

using Input = rl::SparseRow<std::uint32_t>;

// Logits are of one type if they differ only in their slot or subtask. The MLP gives each type a term for the active
// subtask and one for the others, and it gives a context vector. Each slot of the active subtask then has a hidden
// layer, relu(context + the slot's embedding + its cells · the weights of their roles). A logit about that slot gains
// the product of that layer and its type's weights.
// It owns no parameters. An input is a SubtaskView.
class SharedHead {
 public:
  // `logits` describes what each logit decides; see Distribution::describe_logits.
  SharedHead(const TaskSpec& task, const SubtaskView& view, std::span<const Action> logits);

  std::size_t get_logit_count() const { return logit_types_.size(); }
  std::size_t get_mlp_output_count() const { return get_context_offset() + hidden_size; }
  std::size_t get_parameter_count() const { return (slot_count_ + role_count_ + type_count_) * hidden_size; }
  // The outputs of the MLP that give about these logits, which must be equal within each type.
  std::vector<float> convert_initial_logits(std::span<const float> logits) const;
  // `parameters` are 0 before.
  void initialise(std::span<float> parameters, Random& random) const;

  void forward(std::span<const float> parameters, Input input, std::span<const float> mlp_outputs,
               std::span<float> logits) const;
  // Overwrites `mlp_gradient`, and adds to `parameter_gradient`.
  void backward(std::span<const float> parameters, Input input, std::span<const float> mlp_outputs,
                std::span<const float> logit_gradient, std::span<float> mlp_gradient,
                std::span<float> parameter_gradient) const;

 private:
  static constexpr std::size_t hidden_size = 32;
  using Hidden = Eigen::Matrix<float, hidden_size, 1>;
  using SlotColumns = Eigen::Matrix<float, hidden_size, Eigen::Dynamic>;

  struct SlotLogit {
    std::size_t logit;
    Eigen::Index column;
  };
  struct Subtask {
    std::vector<std::size_t> slots;       // A column for each.
    std::vector<SlotLogit> slot_logits;   // The logits that are about one of them.
    std::vector<std::size_t> type_terms;  // For every logit, its type's output of the MLP while this subtask is active.
  };
  struct SlotCell {
    Eigen::Index column = DG_NONE;
    std::size_t role = 0;
  };

  std::size_t get_context_offset() const { return 2 * type_count_; }
  std::size_t get_role_offset(std::size_t role) const { return (slot_count_ + role) * hidden_size; }
  std::size_t get_type_offset(std::size_t logit) const { return get_role_offset(role_count_ + logit_types_[logit]); }
  SlotColumns compute_hidden(std::span<const float> parameters, Input input, std::span<const float> mlp_outputs) const;

  std::size_t slot_count_, role_count_, type_count_ = 0;
  std::vector<std::size_t> logit_types_;
  std::vector<SlotCell> input_cells_;  // By input index. The column is DG_NONE unless the input is a slot's cell.
  std::vector<Subtask> subtasks_;
};

}  // namespace dialgym::ppo
