// DIR/attempts.json: a server's scoring settings, and every scored session that it has opened.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/runtime/support/json.hpp"

namespace dialgym::host::sessions {

enum class AttemptStatus : std::uint8_t { open, finished, abandoned };

struct AttemptRecord {
  std::string agent;
  std::string task;
  std::size_t number = 0;  // From 1, among comparable attempts.
  AttemptStatus status = AttemptStatus::open;
  std::optional<std::size_t> played_count;  // Set when the attempt ends.
  std::uint64_t seed = 0;
  std::optional<std::size_t> budget;  // Empty if undeclared.
  std::optional<std::string> client_key;
  std::string start_time;
  std::string directory_name;
  // Version 0.1.0 did not store these. An empty one matches any value.
  std::optional<std::size_t> dialogue_count;
  std::optional<std::string> configuration_checksum;  // Of the task's options and the served encoder.
  std::optional<std::string> dialogues_checksum;  // Identifies a task that has several ids. An empty one matches none.

  // Whether one is a repetition of the other: the same agent under the same conditions.
  bool is_comparable_to(const AttemptRecord& other) const;
};

struct AttemptLog {
  std::uint64_t seed = 0;
  std::size_t dialogue_count = 0;           // 0 for each task's default.
  std::string encoder;                      // An absolute path, an id, or empty.
  std::optional<std::size_t> max_attempts;  // Empty for the default.
  std::vector<AttemptRecord> attempts;
};

// A new log with a secret seed if the directory has none. An attempt that a killed server left open gets its final
// status. Throws BadInput.
AttemptLog read_attempt_log(const std::filesystem::path& directory);
void write_attempt_log(const std::filesystem::path& directory, const AttemptLog& log);
// Stores a new or changed attempt durably, in constant time, in a journal beside the log. read_attempt_log applies
// the journal, and write_attempt_log deletes it.
void append_to_attempt_journal(const std::filesystem::path& directory, const AttemptLog& log, std::size_t index);

// For a file that holds the seed: only its owner can read it, from its creation.
void write_private_json(const std::filesystem::path& file, const Json& json);
// Removes the group's and others' access to the log, the attempts' files and any temporary copies of them.
void restrict_permissions(const std::filesystem::path& directory);

}  // namespace dialgym::host::sessions
