// The event loop's thread owns the connections and answers fast requests. Worker threads answer the rest.
#include "server.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "connection_pool.hpp"
#include "platform/runtime/support/parallel.hpp"
#include "request_queue.hpp"
#include "service.hpp"

namespace dialgym::host::server {
namespace {

constexpr std::chrono::milliseconds maintenance_period{250};

std::optional<CurveCredentials> read_credentials(const ServerSettings& settings) {
  if (settings.secret_key.empty()) return std::nullopt;
  CurveCredentials credentials;
  for (const auto& file : settings.allowed_keys) credentials.allowed_keys.insert_range(read_public_keys(file));
  credentials.secret_key = read_secret_key(settings.secret_key);
  return credentials;
}

// Raises this process's limit on open files to its hard limit. Returns the number of connections to allow.
std::size_t reserve_connection_descriptors(const ServerSettings& settings) {
  constexpr std::size_t min_connections = 4096;
  constexpr std::size_t reserved_descriptors = 64;  // For results and tasks' data.
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min(std::max(min_connections, 2 * settings.max_sessions),
                  limit.rlim_cur - std::min(reserved_descriptors, limit.rlim_cur / 2));
}

class Server {
 public:
  explicit Server(const ServerSettings& settings)
      : parent_pid_(settings.parent_pid),
        worker_count_(settings.threads == 0 ? std::max<std::size_t>(2, get_core_count()) : settings.threads),
        endpoint_(settings.endpoint, !settings.secret_key.empty()),
        connections_(event_loop_, read_credentials(settings), reserve_connection_descriptors(settings),
                     std::bind_front(&Server::handle_request, this)),
        service_(settings),
        workers_(worker_count_) {}

  void run(const std::function<void(const std::string&)>& on_listening) {
    signals_.async_wait([this](auto, int) { event_loop_.stop(); });
    const ListeningSocket listener = endpoint_.open_listener();
    connections_.start_accepting(listener);
    service_.save_settings();
    on_listening(listener.address);
    run_maintenance();
    event_loop_.run();
  }

 private:
  std::optional<Reply> handle_request(ConnectionPool::ConnectionId connection_id, const std::string& client_key,
                                      std::optional<std::string> body) {
    if (!body) {
      return Reply{make_error_reply(RequestError("malformed",
                                                 "the request has several frames, expected one: JSON, then "
                                                 "optionally a zero byte and an array"))};
    }
    auto reply = service_.try_answer_inline(*body, client_key);
    if (reply) return std::move(*reply);
    queue_.push(client_key + reply.error(), {connection_id, client_key, std::move(*body)});
    while (const auto rejected = queue_.pop_excess()) {
      post_reply(rejected->connection_id, {make_error_reply(RequestError("busy", "the request queue is full; retry"))});
    }
    dispatch_requests();
    return std::nullopt;
  }

  // Each request in progress may produce a large reply, so their number is limited.
  void dispatch_requests() {
    for (; !queue_.empty() && dispatched_count_ < 2 * worker_count_; ++dispatched_count_) {
      asio::post(workers_, [this, request = queue_.pop()] {
        Reply reply = service_.answer_request(request.body, request.client_key);
        asio::post(event_loop_, [this, connection_id = request.connection_id, reply = std::move(reply)] mutable {
          --dispatched_count_;
          dispatch_requests();
          connections_.send_reply(connection_id, std::move(reply));
        });
      });
    }
  }

  // For use within the pool's handler, which must not reenter the pool.
  void post_reply(ConnectionPool::ConnectionId connection_id, Reply reply) {
    asio::post(event_loop_, [this, connection_id, reply = std::move(reply)] mutable {
      connections_.send_reply(connection_id, std::move(reply));
    });
  }

  void run_maintenance() {
    // An orphan is reparented, however its parent exited.
    if (parent_pid_ != 0 && getppid() != parent_pid_) event_loop_.stop();
    connections_.run_maintenance();
    asio::post(workers_, [this] { service_.run_maintenance(); });
    timer_.expires_after(maintenance_period);
    timer_.async_wait([this](auto) { run_maintenance(); });
  }

  int parent_pid_;
  std::size_t worker_count_;
  std::size_t dispatched_count_ = 0;
  RequestQueue queue_;
  asio::io_context event_loop_{1};
  asio::signal_set signals_{event_loop_, SIGINT, SIGTERM, SIGHUP};
  asio::steady_timer timer_{event_loop_};
  Endpoint endpoint_;
  ConnectionPool connections_;
  Service service_;
  asio::thread_pool workers_;  // Last, so that it is joined first.
};

}  // namespace

void serve(const ServerSettings& settings, const std::function<void(const std::string&)>& on_listening) {
  if (settings.secret_key.empty() != settings.allowed_keys.empty()) {
    throw BadInput("--key and --allow go together: the server's secret key, and the clients' public keys");
  }
  Server(settings).run(on_listening);
}

}  // namespace dialgym::host::server
