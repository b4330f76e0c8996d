#include "replay_format.hpp"

namespace dialgym::q_learning {

void save_replay_buffer(Writer& writer, const ReplayBuffer& buffer) {
  writer.value(std::uint64_t{buffer.episode_count()});
  for (const Episode& episode : buffer) {
    writer.array(episode.offsets);
    writer.array(episode.indices);
    writer.array(episode.values);
    writer.array(episode.masks);
    writer.array(episode.actions);
    writer.array(episode.rewards);
  }
}

ReplayBuffer load_replay_buffer(Reader& reader, std::size_t input_width, std::size_t action_count) {
  ReplayBuffer buffer;
  for (auto remaining = reader.value<std::uint64_t>(); remaining > 0; --remaining) {
    const Episode episode{.row_width = input_width,
                          .mask_width = action_count,
                          .offsets = reader.array<std::size_t>(),
                          .indices = reader.array<std::int32_t>(),
                          .values = reader.array<float>(),
                          .masks = reader.array<std::uint8_t>(),
                          .actions = reader.array<std::int32_t>(),
                          .rewards = reader.array<float>()};
    episode.validate(action_count);
    buffer.add(episode);
  }
  return buffer;
}

}  // namespace dialgym::q_learning
