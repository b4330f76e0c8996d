// One dialogue of a saved policy with a real user, for `play` and for applications.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "replay_session.hpp"

namespace dialgym::host {

// A hypothesis, or one of its items, that was not tracked.
struct IgnoredInput {
  std::size_t hypothesis_index;
  std::string text, reason;
};

// On a task without the live extension, the input is as strict as a recording's, and only the turn limit ends it.
class LiveDialogue {
 public:
  // Throws BadInput unless the task can run without its simulated user.
  static void check_task(const Task& task);

  // `dialogue` seeds the random choices. Dialogues on different threads may share `system`.
  LiveDialogue(std::shared_ptr<const DialogueSystem> system, std::size_t dialogue);

  // Tracks the user's turn, lets the policy reply, and returns what was ignored. Throws BadInput, and changes nothing,
  // for an invalid score or an ended dialogue; with `require_usable`, also if every hypothesis is ignored.
  std::vector<IgnoredInput> respond(std::span<const dg_hypothesis> nbest, bool require_usable = false);

  // The system's latest act; at first, its opening act.
  const std::string& system_act() const { return system_act_; }
  dg_end_reason end_reason() const { return end_reason_; }
  const Environment& environment() const { return session_.environment(); }
  // The acts that the domain understands, or the values of `slot`.
  std::string get_help(const std::string& slot) const;

 private:
  void respond_strictly(std::span<const dg_hypothesis> nbest);

  ReplaySession session_;
  std::string system_act_;
  dg_end_reason end_reason_ = DG_END_NONE;
  std::int32_t strict_turn_count_ = 0;
};

}  // namespace dialgym::host
