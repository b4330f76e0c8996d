#include "graph.hpp"

#include <algorithm>
#include <cmath>

namespace dialgym::cas_gan {

Graph::Graph(std::span<const TokenInfo> tokens, std::size_t window) : window_(window) {
  for (const TokenInfo& token_info : tokens) {
    hubs_.push_back({token_info.slot, token_info.subtask});
    has_subtasks_ = has_subtasks_ || token_info.subtask != DG_NONE;
  }
}

Graph::Hubs Graph::get_hubs(std::span<const Token> tokens, std::size_t position) const {
  constexpr std::size_t segment = 5;
  const Hubs hubs = hubs_[static_cast<std::size_t>(tokens[position])];
  return {hubs[0], has_subtasks_ ? hubs[1] : static_cast<std::int32_t>(position / segment)};
}

// Including the self-loop.
float Graph::compute_degree(std::span<const Token> tokens, std::size_t position) const {
  const std::size_t hubs = levels - static_cast<std::size_t>(std::ranges::count(get_hubs(tokens, position), DG_NONE));
  return static_cast<float>(1 + hubs + std::min(position, window_) + std::min(tokens.size() - 1 - position, window_));
}

void Graph::for_each_hub_member(std::span<const Token> tokens, std::size_t position, const auto& visit) const {
  for (std::size_t level = 0; level < levels; ++level) {
    const std::int32_t hub = get_hubs(tokens, position)[level];
    if (hub == DG_NONE) continue;
    const auto is_member = [&](std::size_t other) { return get_hubs(tokens, other)[level] == hub; };
    const auto positions = std::views::iota(0UZ, tokens.size());
    const auto count = static_cast<float>(std::ranges::count_if(positions, is_member));
    for (const std::size_t other : positions) {
      if (is_member(other)) visit(other, count);
    }
  }
}

void Graph::compute_convolution_weights(std::span<const Token> tokens, std::span<float> weights) const {
  const std::size_t last = tokens.size() - 1;
  const float last_degree = compute_degree(tokens, last);
  std::ranges::fill(weights, 0.0F);
  for (std::size_t other = last - std::min(last, window_); other <= last; ++other) {
    weights[other] = 1 / std::sqrt(last_degree * compute_degree(tokens, other));
  }
  for_each_hub_member(tokens, last, [&](std::size_t other, float count) {
    weights[other] += 1 / (count * std::sqrt(last_degree * (count + 1)));
  });
}

void Graph::add_laplacian(std::span<const Token> tokens, float* matrix, std::size_t stride) const {
  for (std::size_t position = 0; position < tokens.size(); ++position) {
    float* const row = matrix + (position * stride);
    const auto add_edge = [&](std::size_t other, float weight) {
      row[position] += weight;
      row[other] -= weight;
    };
    const std::size_t end = std::min(position + window_ + 1, tokens.size());
    for (std::size_t other = position - std::min(position, window_); other < end; ++other) add_edge(other, 1);
    // The squared distances of n tokens to their mean add up to 1/n of those between their pairs.
    for_each_hub_member(tokens, position, [&](std::size_t other, float count) { add_edge(other, 1 / count); });
  }
}

}  // namespace dialgym::cas_gan
