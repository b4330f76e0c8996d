// The dialogues of one update.
#pragma once

#include <deque>
#include <vector>

#include <dialgym/policy.hpp>

#include "distribution.hpp"
#include "input_view.hpp"
#include "network.hpp"

namespace dialgym::ppo {

struct Rollout {
  ActionSet get_action(std::size_t step) const {
    return std::span(members).subspan(member_offsets[step], member_offsets[step + 1] - member_offsets[step]);
  }
  void add_action(ActionSet action) {
    members.append_range(action);
    member_offsets.push_back(members.size());
  }

  rl::Episode<std::uint32_t> episode;
  // Every action as a set.
  std::vector<std::int32_t> members{};
  std::vector<std::size_t> member_offsets{0};
};

// Keeps the latest dialogues: after an encoder's update the host passes the whole run again, and older ones are from
// other policies.
class RolloutBuffer {
 public:
  RolloutBuffer(std::size_t capacity, bool is_multi_binary) : capacity_(capacity), is_multi_binary_(is_multi_binary) {}

  // On a multi-binary task, `chosen` is the first action of dialogue number `dialogue`.
  void add(const Dialogues& dialogues, std::size_t dialogue, ActionIterator chosen, const InputView& view);
  void clear() { rollouts_.clear(); }
  const std::deque<Rollout>& rollouts() const { return rollouts_; }

 private:
  std::size_t capacity_;
  bool is_multi_binary_;
  std::deque<Rollout> rollouts_;
};

}  // namespace dialgym::ppo
