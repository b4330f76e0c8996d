#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace dialgym::host::sessions {

// Of scored sessions. A setting that is unset keeps the value stored in the output directory.
struct ScoringSettings {
  // Both parse a number as `dialgym run` does, and throw BadInput.
  void set_seed(const std::string& text);
  void set_dialogue_count(const std::string& text);

  std::filesystem::path output_directory;  // Empty to store nothing.
  std::optional<std::uint64_t> seed;
  std::optional<std::size_t> dialogue_count;  // 0 for each task's default.
  std::optional<std::string> encoder;         // See EncoderSettings::name.
  std::optional<std::size_t> max_attempts;    // For each key, task and seed; 0 for no limit.
  bool is_transient = false;                  // Of the stored settings only the seed applies, and none is replaced.
};

}  // namespace dialgym::host::sessions
