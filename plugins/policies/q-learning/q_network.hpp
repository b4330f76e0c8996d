// A Q-network, and the Polyak average of its weights, which is the target network and is used in evaluation.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <dialgym/bytes.hpp>

#include "config.hpp"
#include "nn/mlp.hpp"

namespace dialgym::q_learning {

// Row-major matrices. A value whose weight is 0 has no target.
struct Examples {
  std::vector<float> inputs, targets, weights;
};

class QNetwork {
 public:
  enum class Copy : std::uint8_t { learning, averaged };

  // Throws BadInput if training would exceed the memory limit.
  QNetwork(const Config& config, std::size_t input_width, std::size_t value_count, std::uint64_t seed);
  QNetwork(const QNetwork&) = delete;
  ~QNetwork();

  // A row of values for each row of inputs.
  std::vector<float> compute_values(Copy copy, std::span<const float> inputs);
  // One pass over the rows in this order, in whole batches if there are any. Returns the mean squared error.
  double fit(const Examples& examples, std::span<const std::int64_t> order, double rate);
  nn::Mlp freeze(Copy copy) const;

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  struct Impl;  // Keeps LibTorch's headers out of the other files.
  std::unique_ptr<Impl> impl_;
  std::int64_t input_width_, value_count_, batch_size_;
  double averaging_rate_;
};

}  // namespace dialgym::q_learning
