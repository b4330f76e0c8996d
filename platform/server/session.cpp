#include "session.hpp"

#include "platform/sessions/info_replies.hpp"

namespace dialgym::host::server {
namespace {

// About the round-trip cost of a handoff to a worker thread.
constexpr std::chrono::microseconds max_inline_duration{100};

}  // namespace

Session::Session(std::shared_ptr<const ServedTask> served, const Request& open_request, std::string_view message,
                 std::string_view client_key, AttemptStore* attempts, std::size_t thread_count)
    : client_key_(client_key),
      open_hash_(hash_message(message)),
      served_(std::move(served)),
      envs_(served_->task, served_->find_encoder(), open_request.env_count, open_request.autoreset, thread_count,
            open_request.is_text ? &served_->get_text() : nullptr),
      scheduler_(create_scheduler(open_request, served_, attempts, client_key)),
      writer_(open_request.format) {}

Reply Session::answer_request(const Request& request, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  return answer_locked(request, message);
}

std::optional<Reply> Session::try_answer_inline(const Request& request, std::string_view message,
                                                bool is_only_session) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !(is_fast_ || is_only_session)) return std::nullopt;
  return answer_locked(request, message);
}

Reply Session::answer_locked(const Request& request, std::string_view message) {
  if (has_failed_) throw RequestError("failed", "an earlier step of this session failed; close it");
  const Clock::time_point start = Clock::now();
  last_request_time_ = start;
  if (!request.is_reset_or_step()) return {answer_read_request(request, *served_, envs_, *scheduler_)};

  const std::size_t message_hash = hash_message(message);
  if (request.sequence == sequence_ && message_hash == last_message_hash_) return {writer_.reply()};
  if (request.sequence != sequence_ + 1) {
    throw RequestError("out_of_order", "seq is {}, expected {} unless the request repeats the last byte for byte",
                       request.sequence, sequence_ + 1);
  }
  execute_step(request);
  sequence_ = request.sequence;
  last_message_hash_ = message_hash;
  reply_lease_ = std::make_shared<char>();
  // Any step of a scored session may be the last, which writes the result to disk.
  is_fast_ = !scheduler_->is_scored() && Clock::now() - start < max_inline_duration;
  return {writer_.reply(), reply_lease_};
}

void Session::execute_step(const Request& request) {
  const std::vector<Command> resets(request.operation == Operation::reset ? size() : 0, reset_command);
  const std::span<const Command> commands = request.operation == Operation::reset ? resets : request.commands;
  envs_.validate_step(commands, request.seeds, *scheduler_);
  has_failed_ = true;  // Until the step completes.
  envs_.step(commands, request.seeds, *scheduler_);
  writer_.write_reply(envs_, request.sequence);
  has_failed_ = false;
}

}  // namespace dialgym::host::server
