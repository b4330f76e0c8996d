// A run's state on disk; docs/formats.md has the layout.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "platform/runtime/env/action.hpp"

namespace dialgym::host {

inline constexpr std::string_view checkpoint_name = "checkpoint.bin";

struct Checkpoint {
  std::string identity;                         // JSON: the start of the run's result.
  std::string log;                              // JSON: what training has measured so far.
  std::vector<std::uint32_t> dialogue_lengths;  // In words of `actions`.
  std::vector<std::int32_t> actions;            // The words of every training dialogue's ActionSequence.
  std::string encoder_state;
  std::string policy_state;

  void add_dialogue(const ActionSequence& dialogue);
  std::vector<ActionSequence> get_dialogues() const;
};

void write_checkpoint(const std::filesystem::path& directory, const Checkpoint& checkpoint, mode_t permissions = 0666);
// Throws BadInput if it is missing, damaged, or of a later format.
Checkpoint read_checkpoint(const std::filesystem::path& directory);

}  // namespace dialgym::host
