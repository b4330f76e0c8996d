// The generator's tokens: the task's actions with their own indices, then optionally the user's tokens of a corpus.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <dialgym/bytes.hpp>
#include <dialgym/spec.hpp>

#include "nn/language_model.hpp"

namespace dialgym::cas_gan {

using nn::SequenceShape;

struct TokenInfo {
  std::string name;
  std::int32_t action = DG_NONE;
  std::int32_t slot = DG_NONE;
  std::int32_t subtask = DG_NONE;
};

class Vocabulary {
 public:
  explicit Vocabulary(const TaskSpec& task);

  // Extends the vocabulary to the corpus, and returns its sequences in these tokens, with their end tokens.
  std::vector<Sequence> encode_corpus(const dg_corpus& corpus, bool user_tokens);

  const std::vector<TokenInfo>& tokens() const { return tokens_; }
  const SequenceShape& shape() const { return shape_; }

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  void add(TokenInfo token_info);
  void add_user_token(const std::string& name);

  std::vector<Slot> slots_;
  std::map<std::string, std::int32_t> user_token_slots_;  // By token name; see abi/token_slots.h.
  std::size_t action_count_;
  std::size_t max_turns_;
  std::vector<TokenInfo> tokens_;
  SequenceShape shape_;
};

// Throws BadInput unless every token is below `limit`.
void validate_tokens(std::span<const Token> tokens, std::size_t limit);

}  // namespace dialgym::cas_gan
