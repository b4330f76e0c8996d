// The schedule that keeps a learner from converging to ending the dialogue at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <dialgym/policy.hpp>

namespace dialgym::rl {

// Rises linearly from 0 to 1 over `duration` episodes.
inline double compute_linear_warm_up(std::uint64_t episode_count, std::uint64_t duration) {
  return episode_count >= duration ? 1 : static_cast<double>(episode_count) / static_cast<double>(duration);
}

// Until a learner often succeeds, its turns cost more than they earn, and its best policy is to quit. Such a policy
// collects no data from which to learn a better one. So the cost of a non-terminal step is scaled from 0 to 1 over
// `duration` episodes.
//
// A fixed duration is too short where learning is slow, as with many actions. If the learner can quit, and its success
// rate falls behind the cost scale, the warm-up restarts once, in closed loop: the scale then rises by 1 / `duration`
// after a success and falls by as much after a failure. A success is an episode with a positive reward.
class WarmUp {
 public:
  // With `duration` 0, the scale is always 1.
  WarmUp(std::uint64_t duration, std::size_t action_count) : duration_(duration), action_flags_(action_count) {}

  // Call it for each dialogue, in order.
  void observe(const Dialogues& dialogues, std::size_t index);
  void reset() { *this = {duration_, action_flags_.size()}; }

  double get_cost_scale() const { return compute_linear_warm_up(state_.progress, duration_); }
  std::uint64_t episode_count() const { return state_.episode_count; }
  // Episodes since the start or the restart. Exploration should decay with it.
  std::uint64_t get_age() const { return state_.episode_count - state_.restart_episode; }
  bool has_restarted() const { return state_.restart_episode > 0; }
  bool has_seen_success() const { return state_.success_count > 0; }

  void save(Writer& writer) const;
  void load(Reader& reader);
  // For saved states that hold only the number of episodes.
  void load_episode_count(Reader& reader);

 private:
  struct State {
    std::uint64_t episode_count = 0;
    std::uint64_t success_count = 0;
    std::uint64_t recent_failures = 0;  // A bit for each of the last 64 episodes.
    std::uint64_t restart_episode = 0;
    std::uint64_t progress = 0;  // From 0 to the duration.
  };

  bool is_stalled() const;

  std::uint64_t duration_;
  State state_;
  std::vector<std::uint8_t> action_flags_;
};

}  // namespace dialgym::rl
