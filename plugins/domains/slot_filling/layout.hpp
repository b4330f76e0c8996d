// The layout of the observation vector, and the indexes of the summary actions.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <dialgym/spec.hpp>

#include "slot_filling/tracker.hpp"

namespace dialgym::slot_filling {

// The first three take a slot.
enum class ActionKind : std::uint8_t {
  request,
  confirm,
  select,
  inform,
  inform_byname,
  inform_alternatives,
  bye,
  repeat,
  reqmore,
  restart,
};

inline constexpr std::size_t max_action_count = (3 * max_constraint_slots) + 7;

struct SummaryAction {
  ActionKind kind;
  SlotId slot = no_slot;
};

class TaskLayout {
 public:
  explicit TaskLayout(const Domain& domain);

  const Layout& observation() const { return observation_; }
  std::int32_t find_entry(Item item) const;  // Or DG_NONE.
  void write_observation(const Tracker& tracker, std::span<float> observation) const;
  // Normalizes the entries that a tracker estimates, in place, and sets them in `tracker`.
  void read_belief(std::span<float> observation, Tracker& tracker) const;
  // Writes the other entries: the offer flags and the database features.
  void write_features(const Tracker& tracker, std::span<float> observation) const;

  std::span<const SummaryAction> actions() const { return actions_; }
  std::int32_t get_action_index(SummaryAction action) const;
  Action describe_action(SummaryAction action) const;

 private:
  struct Block {
    std::int32_t first = 0, none_entry = 0;

    // Without a branch: for dontcare, which is last, the subtraction wraps around.
    std::int32_t find_entry(Value value) const {
      return std::min(first + static_cast<Value>(value - 1), none_entry + 1);
    }
  };

  const Domain& domain_;
  Layout observation_;
  std::array<Block, max_slots> blocks_{};  // By slot.
  std::size_t methods_ = 0;                // The first entry after the slots'.
  std::vector<SummaryAction> actions_;
};

}  // namespace dialgym::slot_filling
