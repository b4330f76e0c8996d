#include "multiwoz/corpus.hpp"

#include <algorithm>
#include <unordered_map>

namespace dialgym::multiwoz {

CompositeActions::CompositeActions(const Model& model, std::size_t count) : model_(&model) {
  if (count == 0) return;
  std::unordered_map<TupleSet, std::size_t> occurrences;
  for (const RecordedDialogue& recorded : model.corpus.dialogues) {
    for (std::size_t turn = recorded.first_turn + 1; turn < recorded.end_turn && !recorded.is_held_out; turn += 2) {
      const TupleSet set = simplify_turn(model.corpus.get_turn(turn));
      if (occurrences[set]++ == 0) sets_.push_back(set);
    }
  }
  std::ranges::stable_sort(sets_, std::greater{}, [&](const TupleSet& set) { return occurrences[set]; });
  sets_.resize(std::min(count, sets_.size()));
  for (const TupleSet& set : sets_) {
    std::vector<std::int32_t>& members = members_.emplace_back();
    for (std::size_t index = 0; index < set.size(); ++index) {
      if (set[index]) members.push_back(static_cast<std::int32_t>(index));
    }
  }
}

// Merges turns that have the same effect. The user ignores general items, and a nooffer's slot is not the action's.
TupleSet CompositeActions::simplify_turn(ActionSet indexes) const {
  const TupleVocabulary& tuples = model_->system_tuples;
  TupleSet set;
  for (std::int32_t index : indexes) {
    const Tuple& tuple = tuples[static_cast<std::size_t>(index)];
    if (tuple.intent == Intent::nooffer) index = tuples.find(Intent::nooffer, tuple.domain, Slot::none);
    // The only nobook is always masked.
    if (tuple.domain != Domain::general && tuple.intent != Intent::nobook) set.set(static_cast<std::size_t>(index));
  }
  if (set.none()) set.set(static_cast<std::size_t>(tuples.find(Intent::reqmore, Domain::general, Slot::none)));
  return set;
}

std::int32_t CompositeActions::find_nearest(ActionSet indexes) const {
  const TupleSet turn = simplify_turn(indexes);
  std::int32_t nearest = DG_NONE;
  double max_similarity = 0;
  for (std::size_t action = 0; action < sets_.size() && max_similarity < 1; ++action) {
    const std::size_t shared_count = (turn & sets_[action]).count();
    if (shared_count == 0) continue;
    const double similarity = static_cast<double>(shared_count) / static_cast<double>((turn | sets_[action]).count());
    if (similarity > max_similarity) {
      max_similarity = similarity;
      nearest = static_cast<std::int32_t>(action);
    }
  }
  return nearest;
}

TokenCorpus::TokenCorpus(const Model& model, const CompositeActions& composite, const TaskSpec& spec) {
  const auto count_tokens = [&] { return static_cast<std::int32_t>(vocabulary_.size()); };
  for (const Action& action : spec.actions) vocabulary_.push_back({action.name.c_str(), count_tokens()});
  const std::int32_t first_user_token = count_tokens();
  for (std::size_t entry = 0; entry < user_tuple_count; ++entry) {
    vocabulary_.push_back({spec.observation.labels[entry].c_str(), DG_NONE});
  }
  // No turn is empty, so that a user token always separates two system turns.
  const std::int32_t empty_user_token = count_tokens();
  vocabulary_.push_back({"user:other", DG_NONE});
  const std::int32_t empty_system_token = model.system_tuples.find(Intent::reqmore, Domain::general, Slot::none);

  for (const RecordedDialogue& recorded : model.corpus.dialogues) {
    auto& [offsets, tokens, view] = splits_[recorded.is_held_out ? 1 : 0];
    for (std::size_t turn = recorded.first_turn; turn < recorded.end_turn; turn += 2) {
      const ActionSet user_turn = model.corpus.get_turn(turn);
      for (const std::int32_t index : user_turn) tokens.push_back(first_user_token + index);
      if (user_turn.empty()) tokens.push_back(empty_user_token);
      const ActionSet system_turn = model.corpus.get_turn(turn + 1);
      if (spec.is_multi_binary) {
        tokens.append_range(system_turn.empty() ? ActionSet(&empty_system_token, 1) : system_turn);
      } else if (const std::int32_t action = composite.find_nearest(system_turn); action != DG_NONE) {
        tokens.push_back(action);
      }
    }
    offsets.push_back(tokens.size());
  }
  for (auto& [offsets, tokens, view] : splits_) {
    view = {sizeof(dg_corpus),  vocabulary_.size(), vocabulary_.data(),
            offsets.size() - 1, offsets.data(),     tokens.data()};
  }
}

}  // namespace dialgym::multiwoz
