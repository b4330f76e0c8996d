// A slot-filling task: one domain in one setting.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/acts.h>
#include <dialgym/domain_types.hpp>
#include <dialgym/spec.hpp>

#include "dialogue/error_channel.hpp"
#include "slot_filling/catalog.hpp"
#include "slot_filling/goal.hpp"
#include "slot_filling/layout.hpp"

namespace dialgym::slot_filling {

// At the turn limit, the cause is request_unanswered if the offered venue matches the goal.
enum class Failure : std::uint8_t {
  turn_limit,
  system_hung_up,
  out_of_patience,
  gave_up,
  wrong_venue,
  request_unanswered,
};

inline constexpr std::array<std::string_view, 6> failure_names{"turn limit",   "system hung up", "user out of patience",
                                                               "user gave up", "wrong venue",    "request unanswered"};

// Not copyable, since its members refer to each other.
struct Task {
  explicit Task(const TaskSource& source, bool leak_true_acts = false);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  const TaskSpec& spec() const { return task_spec; }
  // Writes one observation per action, contiguously.
  void write_clean_targets(Script script, std::span<float> targets) const;
  std::string transcript(Script script, bool reveal_hidden) const;
  void query_database(std::span<const dg_field> constraints, dg_row_sink rows) const;

  Setting setting;
  Domain domain;
  GoalGenerator goals;
  ErrorChannel channel;
  TaskLayout layout;
  TaskSpec task_spec;
};

}  // namespace dialgym::slot_filling
