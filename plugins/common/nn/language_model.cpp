#include "nn/language_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dialgym::nn {
namespace {

void for_each_block(LanguageModel::Prefixes prefixes, const auto& callback) {
  for (std::size_t first = 0; first < prefixes.size(); first += block_size) {
    callback(prefixes.subspan(first, std::min(block_size, prefixes.size() - first)));
  }
}

void set_column(std::span<const float> row, std::size_t column, std::span<Block> units) {
  for (std::size_t unit = 0; unit < row.size(); ++unit) units[unit][column] = row[unit];
}

}  // namespace

LanguageModel::LanguageModel(SequenceShape shape, Weights weights, Context context)
    : shape_(shape), weights_(std::move(weights)), context_(std::move(context)), initial_state_(2 * units()) {
  Prefix empty = create_prefix();
  update_states(std::array{&empty});
  initial_state_ = empty.state;
}

void LanguageModel::update_states(Prefixes prefixes) const {
  const std::size_t width = units();
  std::vector<Block> scratch(8 * width);
  const auto get_rows = [&](std::size_t first, std::size_t count) {
    return std::span(scratch).subspan(first * width, count * width);
  };
  const std::span inputs = get_rows(0, 1), state = get_rows(1, 2), contexts = get_rows(3, 1), gates = get_rows(4, 4);
  std::vector<float> sums(width);
  std::vector<float> context_scratch;
  for_each_block(prefixes, [&](Prefixes block) {
    for (std::size_t column = 0; column < block.size(); ++column) {
      const Sequence& tokens = block[column]->tokens;
      const auto last = static_cast<std::size_t>(tokens.empty() ? shape_.boundary() : tokens.back());
      set_column(std::span(weights_.embeddings).subspan(last * width, width), column, inputs);
      set_column(block[column]->state, column, state);
      if (!context_) continue;
      std::ranges::fill(sums, 0.0F);
      context_(tokens, sums, context_scratch);
      set_column(sums, column, contexts);
    }
    if (context_) add_tanh(contexts, inputs);
    apply_affine({weights_.gates.data(), 2 * width}, weights_.gate_biases, get_rows(0, 2), gates);
    step_lstm(gates, state.first(width), state.last(width));
    for (std::size_t column = 0; column < block.size(); ++column) {
      for (std::size_t unit = 0; unit < state.size(); ++unit) block[column]->state[unit] = state[unit][column];
    }
  });
}

void LanguageModel::predict(Prefixes prefixes, const std::function<void(Prefixes, const Softmax&)>& callback) const {
  Softmax softmax(weights_.outputs, weights_.output_biases);
  std::vector<const float*> rows;
  for_each_block(prefixes, [&](Prefixes block) {
    rows.clear();
    for (const Prefix* prefix : block) rows.push_back(prefix->state.data());
    softmax.forward(rows);
    callback(block, softmax);
  });
}

void LanguageModel::sample_next_tokens(Prefixes prefixes) const {
  predict(prefixes, [](Prefixes block, const Softmax& softmax) {
    Block uniform{};
    for (std::size_t column = 0; column < block.size(); ++column) {
      uniform[column] = static_cast<float>(block[column]->random.uniform());
    }
    const std::array tokens = softmax.sample_tokens(uniform);
    for (std::size_t column = 0; column < block.size(); ++column) block[column]->tokens.push_back(tokens[column]);
  });
}

void LanguageModel::complete(std::span<Prefix> prefixes) const {
  // Enough to fill the SIMD blocks, and few enough to stay in the cache.
  constexpr std::size_t max_active = 16 * block_size;
  const auto is_complete = [&](const Prefix* prefix) { return shape_.is_complete(prefix->tokens); };
  std::vector<Prefix*> active;
  for (std::size_t next = 0; next < prefixes.size() || !active.empty();) {
    for (; next < prefixes.size() && active.size() < max_active; ++next) {
      if (!is_complete(&prefixes[next])) active.push_back(&prefixes[next]);
    }
    sample_next_tokens(active);
    std::erase_if(active, is_complete);
    update_states(active);
  }
}

void LanguageModel::for_each_position(std::span<const Sequence> sequences, const Visitor& visit) const {
  std::vector<Prefix> prefixes_by_index(sequences.size(), create_prefix());
  std::vector<Prefix*> active;
  std::vector<std::size_t> indices;
  for (std::size_t position = 0; position == 0 || !active.empty(); ++position) {
    active.clear();
    indices.clear();
    for (std::size_t index = 0; index < prefixes_by_index.size(); ++index) {
      if (position >= sequences[index].size()) continue;
      if (prefixes_by_index[index].tokens.size() < position)
        prefixes_by_index[index].tokens.push_back(sequences[index][position - 1]);
      active.push_back(&prefixes_by_index[index]);
      indices.push_back(index);
    }
    if (position > 0) update_states(active);
    visit(active, indices);
  }
}

std::vector<Sequence> LanguageModel::sample(std::uint64_t seed, std::size_t count) const {
  std::vector<Prefix> prefixes;
  prefixes.reserve(count);
  for (std::size_t index = 0; index < count; ++index) prefixes.push_back(create_prefix(derive_seed(seed, index)));
  complete(prefixes);
  std::vector<Sequence> sequences;
  sequences.reserve(count);
  for (Prefix& prefix : prefixes) sequences.push_back(std::move(prefix.tokens));
  return sequences;
}

std::vector<dg_likelihood> LanguageModel::score(std::span<const Sequence> sequences) const {
  std::vector<dg_likelihood> likelihoods(sequences.size());
  for_each_position(sequences, [&](Prefixes prefixes, std::span<const std::size_t> indices) {
    auto index = indices.begin();
    predict(prefixes, [&](Prefixes block, const Softmax& softmax) {
      for (std::size_t column = 0; column < block.size(); ++column, ++index) {
        auto& [log_probability, predictions] = likelihoods[*index];
        log_probability += std::log(double{softmax.probability(column, sequences[*index][predictions++])});
      }
    });
  });
  return likelihoods;
}

}  // namespace dialgym::nn
