#pragma once

#include <filesystem>

#include "replay_session.hpp"

namespace dialgym::host {

// Prints each dialogue of a JSON Lines file, plain or gzipped, with `belief`, `allowed` and `reply` made afresh.
// "-" is standard input. Throws BadInput with the line and turn.
void replay_recording(const std::filesystem::path& file, ReplaySession& session);

}  // namespace dialgym::host
