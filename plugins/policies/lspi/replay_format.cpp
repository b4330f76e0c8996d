#include "replay_format.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace dialgym::lspi {
namespace {

struct SavedStep {
  std::uint64_t row_end;  // Offset into the indices and values.
  float reward;
  std::uint16_t action;
  std::uint16_t is_terminal;
};

template <class T>
void save_concatenated(Writer& writer, const linear::ReplayBuffer& buffer, std::vector<T> linear::Episode::* array) {
  std::vector<T> items;
  for (const linear::Episode& episode : buffer) items.append_range(episode.*array);
  writer.array(items);
}

}  // namespace

void save_replay_buffer(Writer& writer, const linear::ReplayBuffer& buffer) {
  std::vector<SavedStep> steps;
  steps.reserve(buffer.step_count());
  for (std::size_t offset = 0; const linear::Episode& episode : buffer) {
    for (std::size_t step = 0; step < episode.size(); ++step) {
      steps.push_back({offset + episode.offsets[step + 1], episode.rewards[step],
                       static_cast<std::uint16_t>(episode.actions[step]), step + 1 == episode.size()});
    }
    offset += episode.values.size();
  }
  writer.array(steps);
  save_concatenated(writer, buffer, &linear::Episode::masks);
  save_concatenated(writer, buffer, &linear::Episode::indices);
  save_concatenated(writer, buffer, &linear::Episode::values);
}

linear::ReplayBuffer load_replay_buffer(Reader& reader, std::size_t basis_size, std::size_t action_count) {
  const auto steps = reader.array<SavedStep>();
  std::vector<std::uint8_t> masks(steps.size() * action_count);
  reader.array_into(masks);
  const auto indices = reader.array<std::uint16_t>();
  std::vector<float> values(indices.size());
  reader.array_into(values);
  const SavedStep last = steps.empty() ? SavedStep{.is_terminal = 1} : steps.back();
  if (last.row_end != indices.size() || last.is_terminal == 0 ||
      !std::ranges::is_sorted(steps, {}, &SavedStep::row_end)) {
    throw BadInput(
        "the saved state is damaged: the replay buffer needs row offsets that ascend to {}, and a terminal last step",
        indices.size());
  }

  linear::ReplayBuffer buffer;
  const linear::Episode empty{.row_width = basis_size, .mask_width = action_count};
  linear::Episode episode = empty;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const auto [row_end, reward, action, is_terminal] = steps[index];
    const std::size_t first = index == 0 ? 0 : steps[index - 1].row_end;
    episode.add_step(
        {std::span(indices).subspan(first, row_end - first), std::span(values).subspan(first, row_end - first)},
        std::span(masks).subspan(index * action_count, action_count), action, reward);
    if (is_terminal == 0) continue;
    episode.validate(action_count);
    buffer.add(episode);
    episode = empty;
  }
  return buffer;
}

}  // namespace dialgym::lspi
