#include "rollout_buffer.hpp"

namespace dialgym::ppo {

void RolloutBuffer::add(const Dialogues& dialogues, std::size_t dialogue, ActionIterator chosen,
                        const InputView& view) {
  const std::vector<float> zeros(view.width());
  std::vector<float> input(view.width());
  if (rollouts_.size() == capacity_) rollouts_.pop_front();
  Rollout& rollout =
      rollouts_.emplace_back(Rollout{{.row_width = zeros.size(), .mask_width = dialogues.masks.extent(1)}});
  for (std::size_t turn = dialogues.offsets[dialogue]; turn < dialogues.offsets[dialogue + 1]; ++turn) {
    view.write(row(dialogues.features, turn), input);
    rollout.episode.add_dense_step(input, zeros, row(dialogues.masks, turn), dialogues.actions[turn],
                                   dialogues.rewards[turn]);
    const ActionSet action = is_multi_binary_ ? std::get<ActionSet>(*chosen++) : dialogues.actions.subspan(turn, 1);
    rollout.add_action(action);
    // The expert ignores the mask.
    const std::span mask = std::span(rollout.episode.masks).last(rollout.episode.mask_width);
    for (const std::int32_t member : action) mask[static_cast<std::size_t>(member)] = 1;
  }
}

}  // namespace dialgym::ppo
