// The input is a checkpoint without its checksum. It gets the right one, or nothing would reach the parser.
#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <numeric>

#include <dialgym/bytes.hpp>

#include "fuzzing/target.hpp"
#include "platform/runtime/results/checkpoint.hpp"
#include "platform/runtime/support/files.hpp"

namespace dialgym::fuzzing {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  Scratch() { fs::create_directory(directory); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { fs::remove_all(directory); }

  fs::path directory = fs::temp_directory_path() / ("dialgym-fuzz-" + std::to_string(getpid()));
  fs::path file = directory / host::checkpoint_name;
};

}  // namespace

std::string name() { return "checkpoint"; }

std::vector<std::string> examples() {
  const Scratch scratch;
  host::write_checkpoint(scratch.directory, {"{}", "{}", {2, 0, 1}, {4, -2, 0}, "encoder", "policy"});
  const std::string whole = host::read_file(scratch.file, host::megabyte);
  return {whole.substr(0, whole.size() - sizeof(std::uint32_t))};
}

bool accepts(std::string_view input) {
  std::string bytes(input);
  Writer(sink_into(bytes))
      .value(static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(input.data()), input.size())));
  const Scratch scratch;
  std::ofstream(scratch.file, std::ios::binary) << bytes;
  try {
    const host::Checkpoint read = host::read_checkpoint(scratch.directory);
    require(std::accumulate(read.dialogue_lengths.begin(), read.dialogue_lengths.end(), 0UZ) == read.actions.size(),
            "the dialogues share out the actions");
    require(input.contains(read.identity) && input.contains(read.log) && input.contains(read.encoder_state) &&
                input.contains(read.policy_state),
            "every part comes from the file");
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace dialgym::fuzzing
