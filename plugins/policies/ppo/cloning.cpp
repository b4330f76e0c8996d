#include "cloning.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace dialgym::ppo {

Rollout convert_corpus(const dg_corpus& corpus, const Layout& features, const InputView& view, bool is_multi_binary) {
  std::vector<std::int32_t> entries;
  for (const dg_token& token : std::span(corpus.vocabulary, corpus.token_count))
    entries.push_back(token.action == DG_NONE ? features.find(token.name) : std::int32_t{DG_NONE});

  Rollout turns{{.row_width = view.width()}};
  if (std::ranges::all_of(entries, [](std::int32_t entry) { return entry == DG_NONE; })) return turns;
  std::vector<float> dense(features.width);
  std::vector<float> input(view.width());
  const std::vector<float> zeros(view.width());
  std::set<std::int32_t> members;
  const auto finish_turn = [&] {
    if (members.empty()) return;
    view.write(dense, input);
    turns.episode.add_dense_step(input, zeros, {}, *members.begin(), 0);
    turns.add_action(std::vector(std::from_range, members));
    std::ranges::fill(dense, 0.0F);
    members.clear();
  };
  for (std::size_t sequence = 0; sequence < corpus.sequence_count; ++sequence) {
    for (std::size_t offset = corpus.offsets[sequence]; offset < corpus.offsets[sequence + 1]; ++offset) {
      const auto token = static_cast<std::size_t>(corpus.tokens[offset]);
      const std::int32_t action = corpus.vocabulary[token].action;
      if (action == DG_NONE || !is_multi_binary) finish_turn();
      if (action != DG_NONE) {
        members.insert(action);
      } else if (entries[token] != DG_NONE) {
        dense[static_cast<std::size_t>(entries[token])] = 1;
      }
    }
    finish_turn();
    std::ranges::fill(dense, 0.0F);
  }
  return turns;
}

}  // namespace dialgym::ppo
