// The replay buffer of whole episodes, and an episode with sparse observations.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include <dialgym/error.hpp>

namespace dialgym::rl {

// Entries of a vector, by ascending index.
template <class Index>
struct SparseRow {
  std::span<const Index> indices;
  std::span<const float> values;
};

// One dialogue. Its last step is terminal. The observations are a matrix in compressed sparse row format.
template <class Index>
struct Episode {
  std::size_t size() const { return actions.size(); }
  SparseRow<Index> get_row(std::size_t step) const {
    const std::size_t count = offsets[step + 1] - offsets[step];
    return {{indices.data() + offsets[step], count}, {values.data() + offsets[step], count}};
  }
  std::span<const std::uint8_t> get_mask(std::size_t step) const {
    return {masks.data() + (step * mask_width), mask_width};
  }
  // Writes the step's stored entries into `dense`, and leaves the other entries unchanged.
  void scatter_row(std::size_t step, std::span<float> dense) const {
    for (std::size_t entry = offsets[step]; entry < offsets[step + 1]; ++entry) dense[indices[entry]] = values[entry];
  }

  void reserve(std::size_t step_count, std::size_t entry_count) {
    offsets.reserve(step_count + 1);
    indices.reserve(entry_count);
    values.reserve(entry_count);
    masks.reserve(step_count * mask_width);
    actions.reserve(step_count);
    rewards.reserve(step_count);
  }
  void add_step(SparseRow<Index> row, std::span<const std::uint8_t> mask, std::int32_t action, float reward) {
    indices.append_range(row.indices);
    values.append_range(row.values);
    offsets.push_back(values.size());
    masks.append_range(mask);
    actions.push_back(action);
    rewards.push_back(reward);
  }
  // Stores the entries of `row` that differ from `reference`: zeros, or the previous row for delta encoding.
  void add_dense_step(std::span<const float> row, std::span<const float> reference, std::span<const std::uint8_t> mask,
                      std::int32_t action, float reward) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (row[index] == reference[index]) continue;
      indices.push_back(static_cast<Index>(index));
      values.push_back(row[index]);
    }
    add_step({}, mask, action, reward);
  }

  // For an episode from a checkpoint. Throws BadInput unless every accessor is safe to call.
  void validate(std::size_t action_count) const {
    const auto require = [](bool condition, const char* expected) {
      if (!condition) throw BadInput("the saved state is damaged: an episode of the replay buffer needs {}", expected);
    };
    const auto are_below = [](const auto& items, std::size_t limit) {
      return std::ranges::all_of(items, [&](auto item) { return static_cast<std::size_t>(item) < limit; });
    };
    const auto is_finite = [](float value) { return std::isfinite(value); };
    require(size() > 0, "at least one step");
    require(offsets.size() == size() + 1 && rewards.size() == size() && masks.size() == size() * mask_width,
            "one row, mask and reward for each action");
    require(std::ranges::is_sorted(offsets) && offsets.back() == values.size() && indices.size() == values.size(),
            "ascending row offsets that end at its number of entries");
    require(are_below(indices, row_width), "feature indices below the number of features");
    require(are_below(actions, action_count), "action indices below the number of actions");
    require(std::ranges::all_of(values, is_finite) && std::ranges::all_of(rewards, is_finite),
            "finite features and rewards");
    for (std::size_t step = 0; mask_width > 0 && step < size(); ++step) {
      require(std::ranges::contains(get_mask(step), 1), "an allowed action in each mask");
    }
  }

  std::size_t row_width = 0;   // Every index is below it.
  std::size_t mask_width = 0;  // 0 if the masks are not stored.
  std::vector<std::size_t> offsets{0};
  std::vector<Index> indices{};
  std::vector<float> values{};
  std::vector<std::uint8_t> masks{};
  std::vector<std::int32_t> actions{};
  std::vector<float> rewards{};
};

// Iteration goes from the oldest episode to the newest. Each policy has its own rule of eviction.
// EpisodeType::size() is the number of steps, which must not change once the episode is added.
template <class EpisodeType>
class BasicReplayBuffer {
 public:
  std::size_t episode_count() const { return episodes_.size(); }
  std::size_t step_count() const { return step_count_; }
  auto begin(this auto& self) { return self.episodes_.begin(); }
  auto end(this auto& self) { return self.episodes_.end(); }

  // Calls `visit` with each episode in order, and prefetches the next one's arrays, which are not contiguous with it.
  void for_each_episode(auto visit) const {
    const auto prefetch = [](const auto& array) {
      constexpr std::size_t cache_line_size = 64;
      const auto bytes = std::as_bytes(std::span(array));
      for (std::size_t offset = 0; offset < bytes.size(); offset += cache_line_size) __builtin_prefetch(&bytes[offset]);
    };
    for (auto episode = begin(); episode != end(); ++episode) {
      if (const auto next = std::next(episode); next != end()) {
        prefetch(next->offsets);
        prefetch(next->indices);
        prefetch(next->values);
        prefetch(next->masks);
        prefetch(next->actions);
        prefetch(next->rewards);
      }
      visit(*episode);
    }
  }

  // A copy has no spare capacity, unlike the arrays that grew step by step.
  void add(const EpisodeType& episode) { step_count_ += episodes_.emplace_back(episode).size(); }
  void evict_oldest() {
    step_count_ -= episodes_.front().size();
    episodes_.pop_front();
  }
  void clear() {
    episodes_.clear();
    step_count_ = 0;
  }

  // Samples episodes, with replacement, until they have `min_steps` steps. `sample_age()` returns 0 for the newest
  // episode and episode_count() - 1 for the oldest.
  std::vector<const EpisodeType*> sample(std::size_t min_steps, auto sample_age) const {
    std::vector<const EpisodeType*> sampled;
    for (std::size_t steps = 0; steps < min_steps; steps += sampled.back()->size()) {
      sampled.push_back(&episodes_.at(episodes_.size() - 1 - sample_age()));
    }
    return sampled;
  }

 private:
  std::deque<EpisodeType> episodes_;
  std::size_t step_count_ = 0;
};

template <class Index>
using ReplayBuffer = BasicReplayBuffer<Episode<Index>>;

}  // namespace dialgym::rl
