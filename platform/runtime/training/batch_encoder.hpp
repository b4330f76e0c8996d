// Encoding one turn of many dialogues at once. Each dialogue has an environment index, which selects its memory.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <dialgym/rows.hpp>

#include "platform/runtime/env/environment.hpp"
#include "platform/runtime/loader/encoder.hpp"

namespace dialgym::host {

// A plugin's recurrent state for the dialogue of each environment.
class RecurrentMemory {
 public:
  RecurrentMemory(std::size_t env_count, std::size_t width)
      : width_(width), stored_(env_count * width), batch_(env_count * width) {}

  void clear(std::size_t env_index) { std::ranges::fill(get_row(stored_, env_index), 0.0F); }
  auto rows(this auto& self) { return std::span(self.stored_); }

  // Gathers a row for each of `env_indexes`, calls update(float*) on them, and stores them again.
  void update_rows(std::span<const std::size_t> env_indexes, const auto& update) {
    const std::size_t row_count = width_ == 0 ? 0 : env_indexes.size();
    for (std::size_t index = 0; index < row_count; ++index) {
      std::ranges::copy(get_row(stored_, env_indexes[index]), get_row(batch_, index).begin());
    }
    update(batch_.data());
    for (std::size_t index = 0; index < row_count; ++index) {
      std::ranges::copy(get_row(batch_, index), get_row(stored_, env_indexes[index]).begin());
    }
  }

 private:
  std::span<float> get_row(std::vector<float>& rows, std::size_t index) const {
    return std::span(rows).subspan(index * width_, width_);
  }

  std::size_t width_;
  std::vector<float> stored_, batch_;
};

// The heard acts of consecutive turns, as the ABI passes them.
class HeardTurns {
 public:
  void add(std::span<const dg_heard_item> items) {
    items_.append_range(items);
    offsets_.push_back(items_.size());
  }
  void clear() {
    items_.clear();
    offsets_.resize(1);
  }
  // NULLs if no turn was added.
  dg_heard_turns view() const {
    return offsets_.size() == 1 ? dg_heard_turns{} : dg_heard_turns{offsets_.data(), items_.data()};
  }

 private:
  std::vector<std::size_t> offsets_{0};
  std::vector<dg_heard_item> items_;
};

class BatchEncoder {
 public:
  BatchEncoder(const Encoder& encoder, std::size_t env_count);

  // Before a dialogue's first turn.
  void begin(std::size_t env_index) { memory_.clear(env_index); }
  // Queues an environment's current turn; at most one for each index. If the encoder tracks, `run` supplies its belief
  // to the environment and updates `view.mask`, while `view.observation` stays that of the task's own tracker.
  void add(std::size_t env_index, EnvInstance& instance, View view);
  void add(std::size_t env_index, Environment& environment) {
    add(env_index, environment.instance(), environment.buffers().get_view(0));
  }
  // Queues a stored turn, for an encoder that does not track. The caller fills the returned span with its observation.
  std::span<float> add(std::size_t env_index, std::int32_t previous_action, std::span<const dg_heard_item> heard);
  // The features of the queued turns, in their order. Valid until the next run.
  Rows<const float> run();
  // The encoder's memory, with a row for each environment.
  auto memory(this auto& self) { return self.memory_.rows(); }

 private:
  struct TrackedTurn {
    EnvInstance* instance;
    std::span<std::uint8_t> mask;
  };

  void supply_beliefs(dg_encoder_batch batch);

  const Encoder* encoder_;
  bool needs_heard_acts_;
  RecurrentMemory memory_;
  std::vector<std::size_t> env_indexes_;
  std::vector<std::int32_t> previous_actions_;
  HeardTurns heard_;
  std::vector<TrackedTurn> tracked_turns_;
  std::vector<float> observations_, beliefs_, features_;
};

}  // namespace dialgym::host
