// An LSTM language model with fixed weights, which samples and scores sequences in batches.
// It is thread-safe, and a sequence's result does not depend on the rest of its batch.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <dialgym/abi/generation.h>
#include <dialgym/random.hpp>
#include <dialgym/sequence.hpp>

#include "nn/softmax.hpp"

namespace dialgym::nn {

struct SequenceShape {
  std::size_t token_count;
  std::size_t max_length;
  bool has_end_token;  // Whether a sequence ends with the boundary token, which then counts in its length.

  // The start token, and the end token if there is one.
  Token boundary() const { return static_cast<Token>(token_count); }
  std::size_t output_count() const { return token_count + (has_end_token ? 1 : 0); }
  bool is_complete(std::span<const Token> tokens) const {
    return tokens.size() >= max_length || (!tokens.empty() && tokens.back() == boundary());
  }
  Sequence append_end_token(Sequence tokens) const {
    if (has_end_token) tokens.push_back(boundary());
    return tokens;
  }
  std::span<const Token> strip_end_token(std::span<const Token> tokens) const {
    return !tokens.empty() && tokens.back() == boundary() ? tokens.first(tokens.size() - 1) : tokens;
  }
};

// A partial sequence, with the state needed to continue it.
struct Prefix {
  Sequence tokens;
  std::vector<float> state;  // The hidden units, then the cells.
  Random random;
};

// For memory estimates. A vector's capacity may be twice its size.
inline double estimate_prefix_bytes(std::size_t units, std::size_t max_length) {
  return static_cast<double>((2 * sizeof(Prefix)) + (2 * units * sizeof(float)) + (2 * max_length * sizeof(Token)));
}

class LanguageModel {
 public:
  struct Weights {
    std::vector<float> embeddings;  // A row for each token, and one for the boundary.
    std::vector<float> gates;       // A row for each gate of each unit: the input's weights, then the hidden units'.
    std::vector<float> gate_biases;
    std::vector<float> outputs;  // A row for each output.
    std::vector<float> output_biases;
  };
  // Adds a summary of the tokens so far to `sums`, whose tanh is added to the last token's embedding.
  using Context =
      std::function<void(std::span<const Token> tokens, std::span<float> sums, std::vector<float>& scratch)>;
  using Prefixes = std::span<Prefix* const>;

  LanguageModel(SequenceShape shape, Weights weights, Context context = {});

  const SequenceShape& shape() const { return shape_; }
  std::size_t units() const { return weights_.gate_biases.size() / 4; }
  // An empty prefix.
  Prefix create_prefix(std::uint64_t seed = 0) const { return {{}, initial_state_, Random(seed)}; }

  // Feeds the last token of each prefix to the LSTM.
  void update_states(Prefixes prefixes) const;
  // Calls `callback` with each block of prefixes and their next-token distributions, one per column.
  void predict(Prefixes prefixes, const std::function<void(Prefixes, const Softmax&)>& callback) const;
  // Appends a token to each prefix, using one number of its `random`. It does not update the states.
  void sample_next_tokens(Prefixes prefixes) const;
  // Samples tokens until every prefix is complete.
  void complete(std::span<Prefix> prefixes) const;

  // Teacher forcing, one position at a time. `visit` gets the prefixes that have a next token, and the
  // indices of their sequences. It may append a token to a prefix, instead of the sequence's own.
  using Visitor = std::function<void(Prefixes prefixes, std::span<const std::size_t> indices)>;
  void for_each_position(std::span<const Sequence> sequences, const Visitor& visit) const;

  std::vector<Sequence> sample(std::uint64_t seed, std::size_t count) const;
  std::vector<dg_likelihood> score(std::span<const Sequence> sequences) const;

 private:
  SequenceShape shape_;
  Weights weights_;
  Context context_;
  std::vector<float> initial_state_;
};

}  // namespace dialgym::nn
