// A corpus's sequences as ordinary C++ values.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "abi/corpus.h"

namespace dialgym {

using Token = std::int32_t;
using Sequence = std::vector<Token>;

// With each token t replaced by translation[t], or left out if that is DG_NONE. Sequences that become empty go too.
inline std::vector<Sequence> sequences_of(const dg_corpus& corpus, std::span<const Token> translation) {
  std::vector<Sequence> sequences;
  for (std::size_t index = 0; index < corpus.sequence_count; ++index) {
    Sequence sequence;
    for (std::size_t at = corpus.offsets[index]; at < corpus.offsets[index + 1]; ++at) {
      const Token token = translation[static_cast<std::size_t>(corpus.tokens[at])];
      if (token != DG_NONE) sequence.push_back(token);
    }
    if (!sequence.empty()) sequences.push_back(std::move(sequence));
  }
  return sequences;
}

}  // namespace dialgym
