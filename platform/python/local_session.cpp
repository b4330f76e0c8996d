#include "local_session.hpp"

#include <algorithm>
#include <tuple>

#include "platform/runtime/support/checksum.hpp"
#include "platform/sessions/info_replies.hpp"

namespace dialgym::host::python {

using namespace sessions;

LocalSession::LocalSession(std::string_view open_message, EncoderSettings encoder, const ScoringSettings& scoring,
                           std::size_t thread_count)
    : open_request_(parse_request(open_message, Origin::in_process)),
      thread_count_(thread_count),
      served_(Catalog(Origin::in_process, std::move(encoder)).get_task(open_request_.task, open_request_.options)) {
  create_envs();
  if (open_request_.scored) attempts_ = std::make_unique<AttemptStore>(scoring);
  scheduler_ = create_scheduler(open_request_, served_, attempts_.get());
}

LocalSession::LocalSession(const LocalSession& other)
    : open_request_(other.open_request_),
      thread_count_(other.thread_count_),
      served_(other.served_),
      scheduler_(std::make_unique<StreamScheduler>(open_request_.split, open_request_.env_count)) {
  std::string state;
  Writer writer(sink_into(state));
  other.write_state(writer);
  create_envs();
  Reader reader(std::as_bytes(std::span(state)));
  read_state(reader);
}

void LocalSession::create_envs() {
  envs_ = std::make_unique<SessionEnvs>(served_->task, served_->find_encoder(), open_request_.env_count,
                                        open_request_.autoreset, thread_count_,
                                        open_request_.is_text ? &served_->get_text() : nullptr);
}

std::optional<std::size_t> LocalSession::get_dialogue_count() const {
  return attempts_ ? std::optional(attempts_->get_dialogue_count(served_->task)) : std::nullopt;
}

void LocalSession::require_open() const {
  switch (status_) {
    case Status::open:
      return;
    case Status::closed:
      throw std::runtime_error("the environment is closed");
    case Status::failed:
      throw RequestError("failed", "an earlier step of this session failed; {}",
                         open_request_.scored ? "close it" : "reset every environment");
    case Status::detached:
      throw RequestError("unknown_session",
                         "this scored environment is a copy made by fork; use it in the process that created it");
  }
}

void LocalSession::step(std::span<const Command> commands, const ResetSeeds& seeds, std::span<float> observations) {
  if (status_ != Status::open) {
    const auto is_reset = [](const Command& command) { return command == reset_command; };
    if (open_request_.scored || !std::ranges::all_of(commands, is_reset)) require_open();
    create_envs();
  }
  envs_->validate_step(commands, seeds, *scheduler_);
  status_ = Status::failed;  // Until the step completes.
  try {
    envs_->step(commands, seeds, *scheduler_, observations);
  } catch (const std::runtime_error& error) {
    throw RequestError("failed", "{}", error.what());
  }
  status_ = Status::open;
}

std::string LocalSession::answer_request(std::string_view message) {
  require_open();
  const Request request = parse_request(message, Origin::in_process);
  try {
    return answer_read_request(request, *served_, *envs_, *scheduler_);
  } catch (const RequestError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw RequestError("failed", "{}", error.what());
  }
}

std::string LocalSession::compute_fingerprint() const {
  const Task& task = served_->task;
  return compute_sha256(dump_json({task.spec().id, task.spec().version, task.data_checksums(),
                                   served_->description.at("encoder"), served_->width(), served_->encoder_checksum}) +
                        (open_request_.is_text ? served_->get_text().spec().version : ""));
}

void LocalSession::write_state(Writer& writer) const {
  if (open_request_.scored) throw RequestError("forbidden", "a scored session cannot be copied");
  writer.value(status_);
  scheduler_->save(writer);
  if (status_ != Status::failed) envs_->save(writer);
}

void LocalSession::read_state(Reader& reader) {
  status_ = reader.value<Status>();
  scheduler_->load(reader);
  if (status_ != Status::failed) envs_->load(reader);
}

std::string LocalSession::save_state() const {
  std::string state = compute_fingerprint();
  Writer writer(sink_into(state));
  write_state(writer);
  return state;
}

void LocalSession::load_state(std::string_view state) {
  const std::string fingerprint = compute_fingerprint();
  if (!state.starts_with(fingerprint)) {
    throw BadInput(
        "cannot restore the environment: the version, the data or the encoder of {} has changed since it was pickled",
        served_->task.spec().id);
  }
  Reader reader(std::as_bytes(std::span(state.substr(fingerprint.size()))));
  read_state(reader);
}

void LocalSession::close() {
  if (status_ == Status::open || (open_request_.scored && status_ == Status::failed)) status_ = Status::closed;
  if (!open_request_.scored) return;
  scheduler_.reset();
  attempts_.reset();
}

void LocalSession::detach() {
  status_ = Status::detached;
  // Their destructors write the attempt's status and delete the lock file.
  std::ignore = scheduler_.release();
  std::ignore = attempts_.release();
}

}  // namespace dialgym::host::python
