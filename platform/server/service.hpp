// The application protocol, independent of the transport: it maps a request's bytes to the reply's.
#pragma once

#include <expected>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "session.hpp"
#include "settings.hpp"

namespace dialgym::host::server {

// Thread-safe.
class Service {
 public:
  explicit Service(const ServerSettings& settings);

  // `client_key` is the sender's public key, or empty without CURVE. Every exception becomes an error reply.
  Reply answer_request(std::string_view message, std::string_view client_key = {});
  // The same, unless that might delay another session by more than a handoff to a worker thread takes. The error is
  // then the id of the request's session, or empty if that is unknown.
  std::expected<Reply, std::string> try_answer_inline(std::string_view message, std::string_view client_key = {});

  // Call it several times a second.
  void run_maintenance();
  // Stores the scoring settings in the output directory, if there is one. Call it once the server can start.
  void save_settings();

 private:
  std::string open_session(const Request& request, std::string_view message, std::string_view client_key);
  void expire_sessions();
  void check_capacity(std::size_t env_count);
  std::size_t count_sessions();
  // Null if there is none, or it belongs to another key.
  std::shared_ptr<Session> find_session(const std::string& id, std::string_view client_key);
  // The same, but throws RequestError.
  std::shared_ptr<Session> get_session(const std::string& id, std::string_view client_key);

  ServerSettings settings_;
  std::string secret_;
  std::unique_ptr<AttemptStore> attempts_;  // Null without an output directory.
  Catalog catalog_;
  std::mutex open_mutex_;  // Serializes `open`, so that limits hold and a retry finds its session.
  std::mutex mutex_;       // Guards sessions_, and is held only briefly.
  std::unordered_map<std::string, std::shared_ptr<Session>> sessions_;
};

}  // namespace dialgym::host::server
