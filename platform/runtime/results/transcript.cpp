#include "transcript.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include <dialgym/abi/transcript.h>
#include <dialgym/error.hpp>

#include "platform/runtime/env/environment.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/parallel.hpp"
#include "run_directory.hpp"

// A false positive of GCC 16 when a compilation unit has two std::generator coroutines.
#pragma GCC diagnostic ignored "-Wmismatched-new-delete"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

// Two members are spliced into the domain's JSON object, since parsing it would take longer than simulating it.
// A plugin's id needs no escaping.
std::generator<std::string_view> generate_lines(const Task* task, std::string policy_id, std::uint64_t run_seed,
                                                std::span<const ActionSequence> dialogues, std::size_t thread_count) {
  constexpr std::size_t block_size = 16;
  constexpr std::size_t window_size = 32 * block_size;  // So many lines are in memory at a time.
  const std::string prefix = format_text(R"({{"format":{},"policy":"{}",)", transcript_format, policy_id);
  std::vector<std::string> lines;
  for (std::size_t first = 0; first < dialogues.size(); first += window_size) {
    lines.resize(std::min(window_size, dialogues.size() - first));
    parallel_for_ranges(lines.size(), block_size, thread_count, [&](std::size_t begin, std::size_t end) {
      Environment environment(*task);
      for (std::size_t index = begin; index < end; ++index) {
        environment.play(get_dialogue_seed(run_seed, Split::test, first + index), dialogues[first + index]);
        lines[index].assign(prefix).append(task->transcript(environment.script(), true), 1) += '\n';
      }
    });
    for (const std::string& line : lines) co_yield line;
  }
}

}  // namespace

void check_transcript_path(const fs::path& file, const Task& task) {
  task.require(DG_EXTENSION_TRANSCRIPT, "--transcript");
  const fs::path directory = fs::absolute(file).parent_path();
  if (!fs::is_directory(directory) || fs::is_directory(file)) {
    throw BadInput("cannot write the transcript {}: give a file in a directory that exists", file.string());
  }
  // A device or a link is not written in its directory.
  const fs::file_status status = fs::symlink_status(file);
  if ((!exists(status) || is_regular_file(status)) && access(directory.c_str(), W_OK) != 0) {
    throw BadInput("cannot write the transcript {}: {}", file.string(), std::strerror(errno));
  }
  if (const std::string name = file.filename(); is_run_file_name(name)) {
    throw BadInput("the transcript cannot be named {}, as a file of a saved run is", name);
  }
}

void write_transcript(const fs::path& file, const Task& task, const std::string& policy_id, std::uint64_t run_seed,
                      std::span<const ActionSequence> dialogues, std::size_t thread_count) {
  AtomicFileWriter(file, generate_lines(&task, policy_id, run_seed, dialogues, thread_count)).commit();
}

}  // namespace dialgym::host
