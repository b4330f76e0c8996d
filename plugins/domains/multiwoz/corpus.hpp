// The corpus as the task's tokens, and the discrete action space of its most frequent system turns.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <dialgym/abi/corpus.h>
#include <dialgym/actions.hpp>
#include <dialgym/spec.hpp>

#include "multiwoz/model.hpp"

namespace dialgym::multiwoz {

using TupleSet = std::bitset<system_tuple_count>;

class CompositeActions {
 public:
  // The `count` most frequent system turns of the training dialogues, the most frequent first; none for 0.
  CompositeActions(const Model& model, std::size_t count);

  std::size_t size() const { return members_.size(); }
  ActionSet get_members(std::size_t action) const { return members_[action]; }
  // The action with the highest Jaccard similarity to the turn, or DG_NONE if none shares a tuple with it.
  std::int32_t find_nearest(ActionSet indexes) const;

 private:
  TupleSet simplify_turn(ActionSet indexes) const;

  const Model* model_;
  std::vector<TupleSet> sets_;
  std::vector<std::vector<std::int32_t>> members_;
};

// A system turn is a token for each action. A user turn is a token for each tuple, named as its observation entry.
// Not copyable, since its views point into it.
class TokenCorpus {
 public:
  TokenCorpus(const Model& model, const CompositeActions& composite, const TaskSpec& spec);
  TokenCorpus(const TokenCorpus&) = delete;
  TokenCorpus& operator=(const TokenCorpus&) = delete;

  const dg_corpus& get_split(bool held_out) const { return splits_[held_out ? 1 : 0].view; }

 private:
  struct Split {
    std::vector<std::size_t> offsets{0};
    std::vector<std::int32_t> tokens;
    dg_corpus view{};
  };

  std::vector<dg_token> vocabulary_;
  std::array<Split, 2> splits_;
};

}  // namespace dialgym::multiwoz
