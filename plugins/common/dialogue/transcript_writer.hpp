// A transcript as one line of JSON (docs/formats.md). It appends text, since building a JSON value takes ten times as
// long as simulating the dialogue.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <dialgym/domain.hpp>

namespace dialgym::dialogue {

// For each turn, call begin_turn, add_hypothesis for each hypothesis, write_view, and then record_decision for each
// decision that the system made in it.
class TranscriptWriter {
 public:
  // The user's true acts and the goals are written only with `reveal_hidden`.
  TranscriptWriter(const TaskSpec& spec, bool reveal_hidden) : spec_(&spec), reveal_hidden_(reveal_hidden) {}

  void begin_turn(std::string_view system_act, std::string_view user_act);
  void add_hypothesis(std::string_view act, double score);
  void write_view(std::span<const float> observation, std::span<const std::uint8_t> mask);
  // Returns whether a new turn follows. None follows a wasted decision, so that a replay tracks each act once.
  bool record_decision(const ActionView& action, const Outcome& outcome, std::string_view reply);

  // The goals are JSON text.
  std::string finish(std::string_view initial_goal, std::string_view final_goal, int turn_count);

 private:
  void write_wasted_count();

  const TaskSpec* spec_;
  bool reveal_hidden_;
  std::string turns_;
  int wasted_count_ = 0;
  int total_reward_ = 0;
  Outcome outcome_;
};

}  // namespace dialgym::dialogue
