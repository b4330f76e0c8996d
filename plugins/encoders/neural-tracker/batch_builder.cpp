#include "batch_builder.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "augmentation.hpp"

namespace dialgym::neural_tracker {
namespace {

struct DialogueCursor {
  std::vector<float> state;
  std::vector<std::int32_t> last_rows;
  std::optional<ChannelDistortion> distortion;
  std::span<const EntryCounts> counts;
};

}  // namespace

BatchBuilder::BatchBuilder(const TaskSchema& schema, const LabelTable& table, const TrainingTurns& turns)
    : schema_(&schema), table_(&table), turns_(&turns), reader_(schema, table), observation_(schema.labels.size()) {}

TurnBatch& BatchBuilder::build_batch(std::span<const DialogueLabels> dialogues, double augmentation, Random& random) {
  const std::size_t slot_count = schema_->slots.size();
  std::vector<DialogueCursor> cursors(dialogues.size());
  std::size_t max_depth = 0;
  for (const auto [cursor, labels] : std::views::zip(cursors, dialogues)) {
    cursor.state.resize(DialogueState::get_width(slot_count));
    cursor.last_rows.resize((slot_count * cells_per_slot) + 1, nn::PackedSequences::no_row);
    if (random.chance(augmentation)) cursor.distortion = ChannelDistortion::sample(random);
    if (!random.chance(augmentation)) cursor.counts = table_->get_counts();
    max_depth = std::max(max_depth, labels.get_turn_count());
  }

  batch_.clear();
  for (std::size_t depth = 0; depth < max_depth; ++depth) {
    for (const auto [cursor, labels] : std::views::zip(cursors, dialogues)) {
      if (depth >= labels.get_turn_count()) continue;
      const std::size_t turn = labels.get_first_turn() + depth;
      std::span<const dg_heard_item> heard = row(turns_->heard, turn);
      if (const auto& distortion = cursor.distortion) {
        heard = distortion->apply(heard, row(turns_->heard, random.below(turns_->count)), random, distorted_items_);
      }
      turns_->observations.expand(turn, observation_);
      const std::size_t first_distribution = batch_.distributions.size();
      reader_.append_turn({heard, observation_, cursor.counts}, {cursor.state, slot_count}, batch_);
      link_rows(cursor.last_rows);
      for (const Distribution& distribution : std::span(batch_.distributions).subspan(first_distribution)) {
        labels.mark_targets(depth, distribution, batch_.get_outcomes(distribution));
      }
    }
    batch_.finish_step();
  }
  return batch_;
}

void BatchBuilder::link_rows(std::span<std::int32_t> last_rows) {
  std::vector<std::int32_t>& previous_turns = batch_.turn_sequences.previous_rows;
  previous_turns.push_back(std::exchange(last_rows.back(), static_cast<std::int32_t>(previous_turns.size())));
  std::vector<std::int32_t>& previous_nodes = batch_.node_sequences.previous_rows;
  for (const Node& node : std::span(batch_.nodes).subspan(previous_nodes.size())) {
    const std::int32_t previous = std::exchange(last_rows[node.cell], static_cast<std::int32_t>(previous_nodes.size()));
    previous_nodes.push_back(node.is_new ? nn::PackedSequences::no_row : previous);
  }
}

}  // namespace dialgym::neural_tracker
