// The graph of a sequence so far. Each token is a node, with edges to the tokens within a window and to its hubs: the
// node of its slot, and that of its subtask or, in a vocabulary without subtasks, of its segment of five tokens. A
// hub's value is the mean of its tokens', so all that follows is linear in the tokens' values.
#pragma once

#include <array>
#include <span>
#include <vector>

#include <dialgym/rows.hpp>

#include "vocabulary.hpp"

namespace dialgym::cas_gan {

class Graph {
 public:
  Graph(std::span<const TokenInfo> tokens, std::size_t window);

  // Each token's weight in the last token's row of D^-1/2 (A + I) D^-1/2 X (Kipf and Welling 2017).
  void compute_convolution_weights(std::span<const Token> tokens, std::span<float> weights) const;
  // Adds the matrix L for which f'Lf is the sum of (f[i] - f[j])^2 over the edges. Its rows are `stride` apart.
  void add_laplacian(std::span<const Token> tokens, float* matrix, std::size_t stride) const;

 private:
  static constexpr std::size_t levels = 2;
  using Hubs = std::array<std::int32_t, levels>;

  Hubs get_hubs(std::span<const Token> tokens, std::size_t position) const;
  float compute_degree(std::span<const Token> tokens, std::size_t position) const;
  // Calls `visit` with the position of each token of each of this one's hubs, and that hub's count of tokens.
  void for_each_hub_member(std::span<const Token> tokens, std::size_t position, const auto& visit) const;

  std::vector<Hubs> hubs_;
  std::size_t window_;
  bool has_subtasks_ = false;
};

}  // namespace dialgym::cas_gan
