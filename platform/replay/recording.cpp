#include "recording.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "platform/console/console.hpp"
#include "platform/runtime/support/files.hpp"
#include "transcript_replayer.hpp"

namespace dialgym::host {
namespace {

constexpr std::size_t line_limit = 16 * megabyte;

class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& file)
      : input_(file == "-" ? gzdopen(STDIN_FILENO, "rb") : gzopen(file.c_str(), "rb"), gzclose) {
    if (!input_) throw BadInput("cannot read {}: {}", file.string(), std::strerror(errno));
  }

  // False at the end of the file.
  bool read_line(std::string& line) {
    line.clear();
    while (!unread_.empty() || fill_buffer()) {
      const std::size_t length = std::min(unread_.find('\n'), unread_.size());
      if (line.size() + length > line_limit) {
        throw BadInput("it is longer than the limit of {} MB", line_limit / megabyte);
      }
      line += unread_.substr(0, length);
      unread_.remove_prefix(length);
      if (unread_.empty()) continue;
      unread_.remove_prefix(1);
      return true;
    }
    int error = Z_OK;
    if (const char* message = gzerror(input_.get(), &error); error != Z_OK) throw BadInput("cannot read {}", message);
    return !line.empty();
  }

 private:
  bool fill_buffer() {
    const int count = gzread(input_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    unread_ = {buffer_.data(), static_cast<std::size_t>(std::max(count, 0))};
    return count > 0;
  }

  std::unique_ptr<gzFile_s, decltype(&gzclose)> input_;
  std::string buffer_ = std::string(64UZ * 1024, '\0');
  std::string_view unread_;
};

}  // namespace

void replay_recording(const std::filesystem::path& file, ReplaySession& session) {
  LineReader reader(file);
  TranscriptReplayer replayer(session);
  std::string line;
  std::size_t dialogue_count = 0;
  for (std::size_t line_number = 1;; ++line_number) {
    try {
      if (!reader.read_line(line)) break;
      if (line.find_first_not_of(" \t\r") != std::string::npos) write_stdout(replayer.replay(line, dialogue_count++));
    } catch (const BadInput& error) {
      const std::size_t turn_number = replayer.turn_number();
      throw BadInput("{}, line {}{}: {}", file.string(), line_number,
                     turn_number == 0 ? "" : format_text(", turn {}", turn_number), error.what());
    }
  }
  if (dialogue_count == 0) throw BadInput("{} holds no dialogue", file.string());
}

}  // namespace dialgym::host
