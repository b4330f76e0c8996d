#include "warm_up.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace dialgym::rl {
namespace {

// What has been observed of an action. One with only the first flag lets the learner quit any dialogue.
enum ActionFlag : std::uint8_t { ended_episode = 1, continued_episode = 2, masked_at_start = 4 };

// Below this cost scale, a low success rate is normal.
constexpr double min_stall_cost_scale = 0.25;
// The success rate that counts as a stall at the full cost. Near it, a dialogue's turns cost as much as it earns.
constexpr double stall_success_rate = 1.0 / 3;

}  // namespace

void WarmUp::observe(const Dialogues& dialogues, std::size_t index) {
  const std::size_t first = dialogues.offsets[index];
  const std::size_t end = dialogues.offsets[index + 1];
  bool is_success = false;
  for (std::size_t turn = first; turn < end; ++turn) {
    is_success = is_success || dialogues.rewards[turn] > 0;
    action_flags_.at(dialogues.actions[turn]) |= turn + 1 == end ? ended_episode : continued_episode;
  }
  for (std::size_t action = 0; first < end && action < action_flags_.size(); ++action) {
    if (dialogues.masks[first, action] == 0) action_flags_[action] |= masked_at_start;
  }

  ++state_.episode_count;
  state_.success_count += is_success ? 1 : 0;
  state_.recent_failures = (state_.recent_failures << 1) | (is_success ? 0 : 1);
  if (is_success || !has_restarted()) {
    state_.progress = std::min(state_.progress + 1, duration_);
  } else if (state_.progress > 0) {
    --state_.progress;
  }

  if (!has_restarted() && is_stalled()) {
    state_.restart_episode = state_.episode_count;
    state_.progress = 0;
  } else if (has_restarted() && !has_seen_success() && get_age() >= duration_) {
    // The task seems to have only costs, and then they must count in full.
    state_.restart_episode = 0;
    state_.progress = duration_;
  }
}

bool WarmUp::is_stalled() const {
  if (duration_ == 0 || (!has_seen_success() && state_.episode_count > duration_)) return false;
  constexpr double window = std::numeric_limits<decltype(state_.recent_failures)>::digits;
  const double success_rate = 1 - (std::popcount(state_.recent_failures) / window);
  const double cost_scale = get_cost_scale();
  return cost_scale >= min_stall_cost_scale && success_rate < stall_success_rate * cost_scale &&
         std::ranges::contains(action_flags_, ended_episode);
}

void WarmUp::save(Writer& writer) const {
  writer.value(state_);
  writer.array(action_flags_);
}

void WarmUp::load(Reader& reader) {
  state_ = reader.value<State>();
  reader.array_into(action_flags_);
  if (state_.restart_episode > state_.episode_count) {
    throw BadInput("the saved state is damaged: the warm-up restarts at episode {}; expected at most {}",
                   state_.restart_episode, state_.episode_count);
  }
}

void WarmUp::load_episode_count(Reader& reader) {
  reset();
  state_.episode_count = reader.value<std::uint64_t>();
  state_.progress = std::min(state_.episode_count, duration_);
}

}  // namespace dialgym::rl
