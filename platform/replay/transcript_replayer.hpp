// Replays one line of a transcript, and writes it again with the computed beliefs, masks and replies.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "replay_session.hpp"

namespace dialgym::host {

class TranscriptReplayer {
 public:
  explicit TranscriptReplayer(ReplaySession& session);
  TranscriptReplayer(const TranscriptReplayer&) = delete;
  ~TranscriptReplayer();

  // The output ends with a newline, and is valid until the next call. Throws BadInput.
  std::string_view replay(const std::string& line, std::size_t dialogue_index);
  // From 1, of the turn for which `replay` threw; otherwise 0.
  std::size_t turn_number() const;

 private:
  class Impl;  // Keeps simdjson out of this header.
  std::unique_ptr<Impl> impl_;
};

}  // namespace dialgym::host
