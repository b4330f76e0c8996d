// Writing the transcript of a run's test dialogues; docs/formats.md describes it.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "platform/runtime/env/action.hpp"
#include "platform/runtime/loader/task.hpp"

namespace dialgym::host {

// Of a line of a transcript. A line that names no format has this one.
inline constexpr int transcript_format = 1;

// Throws BadInput if write_transcript would fail, so that the error comes before training.
void check_transcript_path(const std::filesystem::path& file, const Task& task);

// `dialogues` has the actions of the test dialogues 0, 1, ... of `run_seed`.
void write_transcript(const std::filesystem::path& file, const Task& task, const std::string& policy_id,
                      std::uint64_t run_seed, std::span<const ActionSequence> dialogues, std::size_t thread_count);

}  // namespace dialgym::host
