// The operator's settings: the flags of `dialgym serve`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "platform/sessions/scoring_settings.hpp"

namespace dialgym::host::server {

struct ServerSettings {
  std::string endpoint = "tcp://127.0.0.1:5555";
  std::filesystem::path secret_key;                 // Empty for no CURVE.
  std::vector<std::filesystem::path> allowed_keys;  // Files of clients' public keys.
  sessions::ScoringSettings scoring;                // Without an output directory, there are no scored sessions.

  std::size_t max_sessions = 1024;
  std::size_t max_envs = 32'768;  // In all sessions together.
  double idle_seconds = 3600;     // 0 for no timeout.
  std::size_t threads = 0;        // 0 for every core.
  int parent_pid = 0;             // The server stops when this process exits; 0 for none.
};

}  // namespace dialgym::host::server
