#include "checkpoint.hpp"

#include <algorithm>

#include <zlib.h>

#include <dialgym/bytes.hpp>

#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/files.hpp"

namespace dialgym::host {
namespace {

constexpr std::string_view magic = "dialgym checkpoint\n";
constexpr std::uint32_t format_version = 1;

std::uint32_t compute_crc32(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

Reader make_reader(std::string_view bytes) { return Reader(std::as_bytes(std::span(bytes))); }

std::string read_text(Reader& reader) { return {std::from_range, reader.array<char>()}; }

Checkpoint parse_checkpoint(std::string_view bytes) {
  if (!bytes.starts_with(magic) || bytes.size() < magic.size() + 8) throw BadInput("bad magic number");
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(std::uint32_t));
  if (make_reader(bytes.substr(body.size())).value<std::uint32_t>() != compute_crc32(body)) {
    throw BadInput("CRC-32 mismatch; the file is damaged or truncated");
  }
  Reader reader = make_reader(body.substr(magic.size()));
  if (const auto version = reader.value<std::uint32_t>(); version != format_version) {
    throw BadInput("it has format {}, and this dialgym reads format {}; upgrade dialgym", version, format_version);
  }
  Checkpoint checkpoint{
      read_text(reader), read_text(reader), reader.array<std::uint32_t>(), reader.array<std::int32_t>(),
      read_text(reader), read_text(reader)};
  const std::size_t length_sum = std::ranges::fold_left(checkpoint.dialogue_lengths, std::size_t{0}, std::plus{});
  if (length_sum != checkpoint.actions.size()) {
    throw BadInput("dialogue lengths sum to {}, but {} actions are stored", length_sum, checkpoint.actions.size());
  }
  return checkpoint;
}

std::string explain_missing_checkpoint(const std::filesystem::path& directory) {
  std::error_code ignored;
  if (!exists(directory, ignored)) return "it does not exist; `dialgym run --out DIR` saves one";
  if (!is_directory(directory, ignored)) return "it is a file; give the run's directory";
  // The output directory of `bench` or `tune` has runs below it. The search is bounded, since this may be any
  // directory.
  constexpr int max_entry_count = 1000;
  std::filesystem::recursive_directory_iterator entry(directory, ignored);
  for (int count = 0; count < max_entry_count && entry != end(entry); ++count, entry.increment(ignored)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry.depth() > 0 && entry->path().filename() == checkpoint_name) {
      return format_text("it has no {}; give one of the runs below it, such as {}", checkpoint_name,
                         entry->path().parent_path().string());
    }
  }
  return format_text("it has no {}; `dialgym run --out DIR` saves one", checkpoint_name);
}

}  // namespace

void Checkpoint::add_dialogue(const ActionSequence& dialogue) {
  dialogue_lengths.push_back(static_cast<std::uint32_t>(dialogue.words().size()));
  actions.append_range(dialogue.words());
}

std::vector<ActionSequence> Checkpoint::get_dialogues() const {
  std::vector<ActionSequence> dialogues;
  std::span<const std::int32_t> remaining = actions;
  for (const std::uint32_t length : dialogue_lengths) {
    dialogues.push_back(ActionSequence::from_words(remaining.first(length)));
    remaining = remaining.subspan(length);
  }
  return dialogues;
}

void write_checkpoint(const std::filesystem::path& directory, const Checkpoint& checkpoint, mode_t permissions) {
  std::string bytes(magic);
  bytes.reserve(checkpoint.encoder_state.size() + checkpoint.policy_state.size() + megabyte);
  Writer writer(sink_into(bytes));
  writer.value(format_version);
  writer.array(checkpoint.identity);
  writer.array(checkpoint.log);
  writer.array(checkpoint.dialogue_lengths);
  writer.array(checkpoint.actions);
  writer.array(checkpoint.encoder_state);
  writer.array(checkpoint.policy_state);
  writer.value(compute_crc32(bytes));
  AtomicFileWriter(directory / checkpoint_name, bytes, permissions).commit();
}

Checkpoint read_checkpoint(const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / checkpoint_name;
  if (!std::filesystem::exists(path)) {
    throw BadInput("{} is no saved run: {}", directory.string(), explain_missing_checkpoint(directory));
  }
  const std::string bytes = read_file(path, 16384 * megabyte);
  try {
    return parse_checkpoint(bytes);
  } catch (const BadInput& error) {
    throw BadInput("invalid checkpoint {}: {}", path.string(), error.what());
  }
}

}  // namespace dialgym::host
