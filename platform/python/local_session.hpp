// A session in this process: the server's environments, schedulers and replies, without its transport.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "platform/sessions/attempt_store.hpp"
#include "platform/sessions/session_envs.hpp"

namespace dialgym::host::python {

// Not thread-safe, and it does not use the GIL. Its members throw RequestError with the protocol's codes.
class LocalSession {
 public:
  // `scoring` applies to a scored session.
  LocalSession(std::string_view open_message, sessions::EncoderSettings encoder,
               const sessions::ScoringSettings& scoring, std::size_t thread_count);
  // Shares the task and the encoder, which are immutable.
  LocalSession(const LocalSession& other);

  const sessions::ServedTask& served() const { return *served_; }
  sessions::SessionEnvs& envs() { return *envs_; }
  // Empty unless the session is scored.
  std::optional<std::size_t> get_dialogue_count() const;

  // A reset of every environment reopens a session that is closed or has failed, unless it is scored.
  void step(std::span<const sessions::Command> commands, const sessions::ResetSeeds& seeds,
            std::span<float> observations);
  // For `transcript`, `info`, `query`, `tools`, `convert` and `result`.
  std::string answer_request(std::string_view message);

  std::string save_state() const;
  // Into a session that was just opened with the same arguments. Throws BadInput if the task or the encoder differs.
  void load_state(std::string_view state);

  // Ends a scored session's attempt, and unlocks its output directory.
  void close();
  // For a scored session in a forked child: the attempt and its files stay the parent's.
  void detach();

 private:
  enum class Status : std::uint8_t { open, closed, failed, detached };

  void create_envs();
  void require_open() const;
  std::string compute_fingerprint() const;
  void write_state(Writer& writer) const;
  void read_state(Reader& reader);

  sessions::Request open_request_;
  std::size_t thread_count_;
  std::shared_ptr<const sessions::ServedTask> served_;
  std::unique_ptr<sessions::SessionEnvs> envs_;
  std::unique_ptr<sessions::AttemptStore> attempts_;
  std::unique_ptr<sessions::EpisodeScheduler> scheduler_;
  Status status_ = Status::open;
};

}  // namespace dialgym::host::python
