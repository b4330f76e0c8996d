#include "nn/softmax.hpp"

#include <algorithm>
#include <cmath>

namespace dialgym::nn {

Softmax::Softmax(std::span<const float> weights, std::span<const float> biases)
    : weights_(weights), biases_(biases), hidden_(weights.size() / biases.size()), exponentials_(biases.size()) {}

void Softmax::forward(std::span<const float* const> rows) {
  for (std::size_t column = 0; column < rows.size(); ++column) {
    for (std::size_t unit = 0; unit < hidden_.size(); ++unit) hidden_[unit][column] = rows[column][unit];
  }
  apply_affine({weights_.data(), hidden_.size()}, biases_, hidden_, exponentials_);
  sums_ = exponentiate_logits(exponentials_);
}

std::array<Token, block_size> Softmax::sample_tokens(const Block& uniform) const {
  // A threshold below the sum keeps rounding from selecting a last token of probability 0.
  Block thresholds{};
  for (std::size_t column = 0; column < block_size; ++column) {
    thresholds[column] = std::min(uniform[column] * sums_[column], std::nextafter(sums_[column], 0.0F));
  }
  std::array<Token, block_size> tokens{};
  std::ranges::transform(count_prefix_sums_at_most(exponentials_, thresholds), tokens.begin(),
                         [](float count) { return static_cast<Token>(count); });
  return tokens;
}

Softmax::Gradients Softmax::compute_gradients(std::span<const float> rows, std::span<const Token> targets,
                                              std::span<const float> factors) {
  const std::size_t units = hidden_.size();
  const std::size_t tokens = exponentials_.size();
  Gradients result{0, std::vector<float>(rows.size()), std::vector<float>(weights_.size()), std::vector<float>(tokens)};
  // The weights' gradient sums over rows, so its columns are hidden units, in tiles of block_size.
  const std::size_t tile_count = (units + block_size - 1) / block_size;
  std::vector<Block> weight_gradient(tile_count * tokens);
  std::vector<Block> hidden_tiles(tile_count * block_size);
  std::vector<Block> hidden_gradient(units);
  std::vector<const float*> block;
  for (std::size_t first = 0; first < targets.size(); first += block_size) {
    const std::size_t count = std::min(block_size, targets.size() - first);
    block.clear();
    for (std::size_t column = 0; column < count; ++column) block.push_back(&rows[(first + column) * units]);
    forward(block);

    // The gradient with respect to the logits is factor * (probability - [is the target]).
    Block scales{};
    for (std::size_t column = 0; column < count; ++column) {
      result.loss -= factors[first + column] * std::log(probability(column, targets[first + column]));
      exponentials_[static_cast<std::size_t>(targets[first + column])][column] -= sums_[column];
      scales[column] = factors[first + column] / sums_[column];
      for (std::size_t unit = 0; unit < units; ++unit) {
        hidden_tiles[(unit / block_size * block_size) + column][unit % block_size] = block[column][unit];
      }
    }
    std::ranges::fill(hidden_gradient, Block{});
    constexpr std::size_t cache_tile_tokens = 64;
    for (std::size_t token = 0; token < tokens; token += cache_tile_tokens) {
      const std::span logit_gradient =
          std::span(exponentials_).subspan(token, std::min(cache_tile_tokens, tokens - token));
      scale_and_sum_rows(logit_gradient, scales, std::span(result.biases).subspan(token));
      add_matmul({&weights_[token * units], 1, units}, logit_gradient, hidden_gradient);
      for (std::size_t tile = 0; tile < tile_count; ++tile) {
        add_matmul({logit_gradient.front().data(), block_size},
                   std::span(hidden_tiles).subspan(tile * block_size, count),
                   std::span(weight_gradient).subspan((tile * tokens) + token, logit_gradient.size()));
      }
    }
    for (std::size_t column = 0; column < count; ++column) {
      for (std::size_t unit = 0; unit < units; ++unit) {
        result.rows[((first + column) * units) + unit] = hidden_gradient[unit][column];
      }
    }
  }
  for (std::size_t token = 0; token < tokens; ++token) {
    for (std::size_t unit = 0; unit < units; unit += block_size) {
      std::copy_n(weight_gradient[(unit / block_size * tokens) + token].begin(), std::min(block_size, units - unit),
                  &result.weights[(token * units) + unit]);
    }
  }
  return result;
}

}  // namespace dialgym::nn
