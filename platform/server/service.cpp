#include "service.hpp"

#include <ranges>

#include "platform/console/console.hpp"
#include "platform/runtime/support/checksum.hpp"

namespace dialgym::host::server {
namespace {

// Parsing a longer header takes as long as a handoff to a worker thread.
constexpr std::size_t max_inline_header_bytes = 1024;

std::string generate_token() {
  return format_text("{:016x}{:016x}", generate_secret_number(), generate_secret_number());
}

template <class Function>
std::invoke_result_t<Function> catch_as_error_reply(const Function& function) {
  try {
    return function();
  } catch (const RequestError& error) {
    return Reply{make_error_reply(error)};
  } catch (const std::exception& error) {
    // A plugin's message might hold a test dialogue's seed or goal, so only the operator reads it.
    log_message("warning: a request failed: {}", error.what());
    return Reply{
        make_error_reply(RequestError("failed", "the request failed inside the server, whose log has the cause"))};
  }
}

}  // namespace

Service::Service(const ServerSettings& settings)
    : settings_(settings),
      secret_(generate_token()),
      attempts_(settings.scoring.output_directory.empty() ? nullptr : std::make_unique<AttemptStore>(settings.scoring)),
      catalog_(Origin::remote, {attempts_ ? attempts_->encoder() : settings.scoring.encoder.value_or("")}) {}

void Service::save_settings() {
  if (attempts_) attempts_->save_settings();
}

Reply Service::answer_request(std::string_view message, std::string_view client_key) {
  return catch_as_error_reply([&]() -> Reply {
    const Request request = parse_request(message);
    switch (request.operation) {
      case Operation::list:
        return {catalog_.get_list_reply()};
      case Operation::describe:
        return {dump_json({{"task", catalog_.get_task(request.task, request.options)->description}})};
      case Operation::open:
        return {open_session(request, message, client_key)};
      case Operation::close: {
        const std::shared_ptr<Session> destroyed_after_unlock = get_session(request.session, client_key);
        const std::scoped_lock lock(mutex_);
        sessions_.erase(request.session);
        return {"{}"};
      }
      default:
        return get_session(request.session, client_key)->answer_request(request, message);
    }
  });
}

std::expected<Reply, std::string> Service::try_answer_inline(std::string_view message, std::string_view client_key) {
  // An oversized request is rejected without being parsed.
  if (message.size() <= max_request_bytes && get_header(message).size() > max_inline_header_bytes)
    return std::unexpected("");
  return catch_as_error_reply([&]() -> std::expected<Reply, std::string> {
    const Request request = parse_request(message);
    if (request.session.empty()) return std::unexpected("");
    const std::shared_ptr<Session> session = get_session(request.session, client_key);
    if (request.is_reset_or_step()) {
      if (auto reply = session->try_answer_inline(request, message, count_sessions() == 1)) return std::move(*reply);
    }
    return std::unexpected(request.session);
  });
}

std::string Service::open_session(const Request& request, std::string_view message, std::string_view client_key) {
  if (request.scored && !attempts_)
    throw RequestError("forbidden", "scored sessions are disabled; start the server with `--out DIR`");
  const std::shared_ptr<const ServedTask> served = catalog_.get_task(request.task, request.options);
  if (request.format == Format::sparse && !std::in_range<std::uint32_t>(2 * request.env_count * served->width())) {
    throw RequestError("too_large", "sparse replies cannot index {} environments of this task", request.env_count);
  }
  const std::string id =
      request.nonce.empty()
          ? generate_token()
          : compute_sha256(format_text("{}{}{}", secret_, client_key, request.nonce)).substr(0, secret_.size());

  const std::scoped_lock open_lock(open_mutex_);
  if (const std::shared_ptr<Session> existing = find_session(id, client_key)) {
    if (!existing->was_opened_by(message))
      throw RequestError("out_of_order", "nonce was already used by a different open request");
  } else {
    check_capacity(request.env_count * served->get_env_cost());
    auto session = std::make_shared<Session>(served, request, message, client_key, attempts_.get(), settings_.threads);
    const std::scoped_lock lock(mutex_);
    sessions_.emplace(id, std::move(session));
  }
  return dump_json({{"protocol", protocol_version},
                    {"session", id},
                    {"dialogues", request.scored ? Json(attempts_->get_dialogue_count(served->task)) : Json()},
                    {"task", served->description}});
}

void Service::check_capacity(std::size_t env_count) {
  const std::scoped_lock lock(mutex_);
  if (sessions_.size() >= settings_.max_sessions) {
    throw RequestError("too_many_sessions", "the server has reached its limit of {} sessions (--max-sessions)",
                       settings_.max_sessions);
  }
  for (const auto& session : sessions_ | std::views::values) env_count += session->get_env_cost();
  if (env_count > settings_.max_envs) {
    throw RequestError("too_many_sessions",
                       "envs would bring the total to {} environments (a wide one counts as several), and the server's "
                       "limit is {} (--max-envs)",
                       env_count, settings_.max_envs);
  }
}

std::size_t Service::count_sessions() {
  const std::scoped_lock lock(mutex_);
  return sessions_.size();
}

std::shared_ptr<Session> Service::find_session(const std::string& id, std::string_view client_key) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(id);
  return found != sessions_.end() && found->second->belongs_to(client_key) ? found->second : nullptr;
}

std::shared_ptr<Session> Service::get_session(const std::string& id, std::string_view client_key) {
  if (auto session = find_session(id, client_key)) return session;
  throw RequestError("unknown_session", "no such session: it was closed, it expired, or the server restarted");
}

void Service::run_maintenance() {
  if (attempts_) attempts_->merge_journal();
  expire_sessions();
}

void Service::expire_sessions() {
  if (settings_.idle_seconds == 0) return;
  std::vector<std::shared_ptr<Session>> destroyed_after_unlock;
  const auto cutoff = Clock::now() - std::chrono::duration<double>(settings_.idle_seconds);
  const std::scoped_lock lock(mutex_);
  std::erase_if(sessions_, [&](const auto& entry) {
    const bool is_idle = entry.second.use_count() == 1 && entry.second->last_request_time() < cutoff;
    if (is_idle) destroyed_after_unlock.push_back(entry.second);
    return is_idle;
  });
}

}  // namespace dialgym::host::server
