// The options that dqn and hrl share. `schema` says what each means.
#pragma once

#include <cstddef>
#include <vector>

#include "nn/libtorch/backend_options.hpp"
#include "rl/imitation.hpp"

namespace dialgym::q_learning {

struct Config {
  static std::vector<Option> schema();
  explicit Config(const Settings& settings);

  std::size_t update_every, top_values;
  bool previous_action;
  std::size_t hidden, layers;
  bool dueling;
  double discount, lambda;
  std::size_t warm_up;
  double epsilon, temperature, cooling;
  std::size_t capacity;
  double replays, recency;
  std::size_t batch;
  double rate, rate_decay, averaging;
  rl::ImitationConfig imitation;
  double margin;
  nn::BackendOptions backend;
};

}  // namespace dialgym::q_learning
