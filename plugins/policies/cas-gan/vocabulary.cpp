#include "vocabulary.hpp"

#include <algorithm>
#include <utility>

#include <dialgym/abi/token_slots.h>

namespace dialgym::cas_gan {
namespace {

// The graph's matrices grow with the square of a sequence's length.
constexpr std::size_t max_sequence_length = 2000;

}  // namespace

Vocabulary::Vocabulary(const TaskSpec& task)
    : slots_(task.slots),
      action_count_(task.actions.size()),
      max_turns_(static_cast<std::size_t>(task.max_turns)),
      shape_{0, max_turns_ + 1, true} {
  for (const Action& action : task.actions) {
    add({action.name, static_cast<std::int32_t>(tokens_.size()), action.slot, action.subtask});
  }
  for (const dg_extension& extension : task.extensions) {
    if (std::string_view(extension.id) != DG_EXTENSION_TOKEN_SLOTS || extension.functions == nullptr) continue;
    const auto& table = *static_cast<const dg_token_slots*>(extension.functions);
    for (const auto [name, slot] : std::span(table.entries, table.count)) {
      if (slot < 0 || slot >= std::ssize(slots_)) {
        throw BadInput("the task gives the token '{}' the slot index {}, but has {} slots", name, slot, slots_.size());
      }
      user_token_slots_[name] = slot;
    }
  }
}

void Vocabulary::add(TokenInfo token_info) {
  if (token_info.subtask == DG_NONE && token_info.slot != DG_NONE)
    token_info.subtask = slots_[static_cast<std::size_t>(token_info.slot)].subtask;
  tokens_.push_back(std::move(token_info));
  shape_.token_count = tokens_.size();
}

void Vocabulary::add_user_token(const std::string& name) {
  const auto found = user_token_slots_.find(name);
  add({.name = name, .slot = found == user_token_slots_.end() ? std::int32_t{DG_NONE} : found->second});
}

std::vector<Sequence> Vocabulary::encode_corpus(const dg_corpus& corpus, bool user_tokens) {
  std::vector<Token> translation;
  for (const auto [name, action] : std::span(corpus.vocabulary, corpus.token_count)) {
    const bool is_new = action == DG_NONE && user_tokens;
    translation.push_back(is_new ? static_cast<Token>(tokens_.size()) : action);
    if (is_new) add_user_token(name);
  }
  std::vector<Sequence> sequences = sequences_of(corpus, translation);
  if (sequences.empty()) {
    throw BadInput("the task's corpus has no token to learn from{}",
                   user_tokens ? "" : "; try policy.user_tokens=true");
  }
  const auto [shortest, longest] = std::ranges::minmax(sequences | std::views::transform(&Sequence::size));
  if (longest > max_sequence_length) {
    throw BadInput("the task's corpus has a sequence of {} tokens, and the limit is {}", longest, max_sequence_length);
  }
  // Where every sequence runs to the turn limit, there is no end to predict.
  shape_.has_end_token = shortest != max_turns_ || longest != max_turns_;
  shape_.max_length = std::max(longest, max_turns_) + (shape_.has_end_token ? 1 : 0);
  for (Sequence& sequence : sequences) sequence = shape_.append_end_token(std::move(sequence));
  return sequences;
}

void Vocabulary::save(Writer& writer) const {
  writer.value(shape_.max_length);
  writer.value(std::uint8_t{shape_.has_end_token});
  writer.value(tokens_.size() - action_count_);
  for (const TokenInfo& token_info : tokens_ | std::views::drop(action_count_)) writer.array(token_info.name);
}

void Vocabulary::load(Reader& reader) {
  shape_.max_length = reader.value<std::size_t>();
  const std::size_t limit = std::max(max_sequence_length, max_turns_) + 1;
  if (shape_.max_length == 0 || shape_.max_length > limit) {
    throw BadInput("the saved state is damaged: the maximum sequence length is {}; expected 1..{}", shape_.max_length,
                   limit);
  }
  shape_.has_end_token = reader.value<std::uint8_t>() != 0;
  for (auto remaining = reader.value<std::size_t>(); remaining > 0; --remaining)
    add_user_token({std::from_range, reader.array<char>()});
}

void validate_tokens(std::span<const Token> tokens, std::size_t limit) {
  for (const Token token : tokens) {
    if (token < 0 || std::cmp_greater_equal(token, limit))
      throw BadInput("token {} is out of range 0..{}", token, limit - 1);
  }
}

}  // namespace dialgym::cas_gan
