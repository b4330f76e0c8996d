// One client's environments, and the sequencing of its requests.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "platform/sessions/attempt_store.hpp"
#include "reply.hpp"
#include "step_reply_writer.hpp"

namespace dialgym::host::server {

using Clock = std::chrono::steady_clock;

// Thread-safe.
class Session {
 public:
  // `attempts` records a scored session.
  Session(std::shared_ptr<const ServedTask> served, const Request& open_request, std::string_view message,
          std::string_view client_key, AttemptStore* attempts, std::size_t thread_count);

  bool belongs_to(std::string_view client_key) const { return client_key == client_key_; }
  bool was_opened_by(std::string_view message) const { return hash_message(message) == open_hash_; }
  std::size_t size() const { return envs_.size(); }
  std::size_t get_env_cost() const { return size() * served_->get_env_cost(); }
  Clock::time_point last_request_time() const { return last_request_time_; }

  // Throws RequestError. After any other exception the session has failed, and rejects every request.
  Reply answer_request(const Request& request, std::string_view message);
  // The same, but nothing if answering might take longer than handing the request to another thread.
  // The only session of a server delays no other, so it is always answered.
  std::optional<Reply> try_answer_inline(const Request& request, std::string_view message, bool is_only_session);

 private:
  // A session keeps hashes, because a request may be padded to 256 KiB. A collision affects only its own client.
  static std::size_t hash_message(std::string_view message) { return std::hash<std::string_view>()(message); }

  Reply answer_locked(const Request& request, std::string_view message);
  void execute_step(const Request& request);

  std::string client_key_;
  std::size_t open_hash_;
  std::shared_ptr<const ServedTask> served_;
  std::atomic<Clock::time_point> last_request_time_ = Clock::now();

  std::mutex mutex_;  // Guards the members below.
  SessionEnvs envs_;
  std::unique_ptr<EpisodeScheduler> scheduler_;
  StepReplyWriter writer_;
  std::uint64_t sequence_ = 0;
  std::size_t last_message_hash_ = 0;
  std::shared_ptr<const void> reply_lease_;  // See Reply::session_lease.
  bool is_fast_ = false;
  bool has_failed_ = false;
};

}  // namespace dialgym::host::server
