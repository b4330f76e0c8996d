// A dueling Q-network whose slot layers share their weights across slots.
//
//   slot    = relu(W [the slot's inputs])
//   context = relu(W [the general inputs, max pooling over slots])
//   value   = V(context) + A(context) for a general action, or V(context) + A(slot, context) for a slot's action
//
// V and each A have one hidden layer. The layers are so small that LibTorch's dispatch would dominate their cost.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <dialgym/random.hpp>

#include "state.hpp"

namespace dialgym::slot_shared {

// The architecture and its activation buffers, for one thread. The caller owns the weights.
class Network {
 public:
  Network(const Shape& shape, std::size_t slot_units, std::size_t context_units);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  // Throws BadInput if training `member_count` sets of weights on dialogues of `turn_count` turns and
  // `slot_count` slots would exceed the memory limit.
  void check_memory(std::size_t member_count, std::size_t turn_count, std::size_t slot_count) const;

  std::vector<float> create_initial_weights(Random& random) const;

  // Adds the value of each action of each state, in order, to `values`.
  void add_values(std::span<const float> weights, std::span<const State> states, std::span<float> values);

  // Returns half the mean squared error of the sampled actions' values, and writes its gradient.
  float compute_loss(std::span<const float> weights, std::span<const Sample> samples, std::span<float> gradient);

 private:
  struct Impl;  // Keeps Eigen out of this header.
  std::unique_ptr<Impl> impl_;
};

}  // namespace dialgym::slot_shared
