#include "replay_format.hpp"

#include <vector>

namespace dialgym::slot_shared {
namespace {

struct SavedStep {
  std::uint32_t entry_count;
  std::uint32_t action;
  float reward;
};

}  // namespace

std::size_t get_slot_count(const Episode& episode, const Shape& shape) {
  const std::size_t width_per_slot = shape.width(1) - shape.width(0);
  return width_per_slot == 0 ? 0 : (episode.row_width - shape.width(0)) / width_per_slot;
}

void save_replay_buffer(Writer& writer, const ReplayBuffer& buffer, const Shape& shape) {
  writer.value(std::uint64_t{buffer.episode_count()});
  std::vector<SavedStep> steps;
  for (const Episode& episode : buffer) {
    steps.clear();
    for (std::size_t step = 0; step < episode.size(); ++step) {
      steps.push_back({static_cast<std::uint32_t>(episode.get_row(step).values.size()),
                       static_cast<std::uint32_t>(episode.actions[step]), episode.rewards[step]});
    }
    writer.value(static_cast<std::uint16_t>(get_slot_count(episode, shape)));
    writer.array(steps);
    writer.array(episode.indices);
    writer.array(episode.values);
  }
}

ReplayBuffer load_replay_buffer(Reader& reader, const Shape& shape) {
  ReplayBuffer buffer;
  for (auto remaining = reader.value<std::uint64_t>(); remaining > 0; --remaining) {
    const std::size_t slot_count = reader.value<std::uint16_t>();
    Episode episode{.row_width = shape.width(slot_count)};
    if (episode.row_width > max_state_width) {
      throw BadInput("the saved state is damaged: an episode has states of width {}; expected at most {}",
                     episode.row_width, max_state_width);
    }
    for (const auto [entry_count, action, reward] : reader.array<SavedStep>()) {
      episode.offsets.push_back(episode.offsets.back() + entry_count);
      episode.actions.push_back(static_cast<std::int32_t>(action));
      episode.rewards.push_back(reward);
    }
    episode.indices = reader.array<std::uint16_t>();
    episode.values = reader.array<float>();
    episode.validate(shape.actions(slot_count));
    buffer.add(episode);
  }
  return buffer;
}

}  // namespace dialgym::slot_shared
