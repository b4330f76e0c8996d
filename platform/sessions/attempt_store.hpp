// Scored sessions: their test dialogues, their limits and their results.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>

#include "attempt_log.hpp"
#include "catalog.hpp"
#include "episode_scheduler.hpp"
#include "platform/runtime/support/files.hpp"
#include "request.hpp"
#include "scoring_settings.hpp"

namespace dialgym::host::sessions {

// Owns the output directory, if there is one. Thread-safe. It must outlive the schedulers that it creates.
class AttemptStore {
 public:
  static constexpr std::size_t max_logged_attempts = 10'000;
  static constexpr std::size_t default_max_attempts = 3;

  // A scoring setting that `settings` omit keeps the value that the directory was last served with. Throws BadInput.
  explicit AttemptStore(const ScoringSettings& settings);
  AttemptStore(const AttemptStore&) = delete;
  ~AttemptStore();

  // Makes the settings the directory's own. Call it once they are known to work.
  void save_settings();
  // Moves the attempts of the journal into attempts.json, at most once a second. Call it periodically.
  void merge_journal();

  const std::string& encoder() const { return encoder_; }
  std::size_t get_dialogue_count(const Task& task) const {
    return dialogue_count_ > 0 ? dialogue_count_ : task.default_budget().test;
  }

  // The attempt is on disk before this returns. It is marked finished with its last dialogue, or abandoned when the
  // scheduler is destroyed. `client_key` is empty without CURVE. Throws RequestError.
  std::unique_ptr<EpisodeScheduler> begin_attempt(std::shared_ptr<const ServedTask> served, std::size_t env_count,
                                                  const Submission& submission, std::string_view client_key);

 private:
  class TestScheduler;

  std::string disambiguate_agent_name(const AttemptRecord& record) const;
  std::size_t count_key_attempts(const AttemptRecord& record) const;
  void write_log();
  void write_attempt(std::size_t attempt_index);
  void end_attempt(std::size_t attempt_index, AttemptStatus status, std::size_t played_count);

  std::filesystem::path directory_;
  std::optional<DirectoryLock> directory_lock_;
  std::uint64_t seed_ = 0;
  std::size_t dialogue_count_ = 0;
  std::string encoder_;
  std::size_t max_attempts_ = 0;

  std::mutex mutex_;  // Guards log_ and its files.
  AttemptLog log_;
  // False until the whole log has been written, and after a failed append, which may have left part of a line.
  bool can_append_ = false;
  bool has_journal_ = false;
  std::chrono::steady_clock::time_point last_log_write_time_;
};

// For the session that `open_request` opens. `attempts` may be null unless that is scored. Throws RequestError.
std::unique_ptr<EpisodeScheduler> create_scheduler(const Request& open_request,
                                                   std::shared_ptr<const ServedTask> served, AttemptStore* attempts,
                                                   std::string_view client_key = {});

}  // namespace dialgym::host::sessions
