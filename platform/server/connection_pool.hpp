// The clients' connections, and the limits on their number and their buffers. Only the event loop's thread uses it.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <ranges>
#include <set>
#include <unordered_map>
#include <vector>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "endpoint.hpp"
#include "protocol_error.hpp"
#include "reply.hpp"
#include "zmtp.hpp"

namespace dialgym::host::server {

namespace asio = boost::asio;

// A connection has one request in service at a time, and its next is not started until the kernel has taken the whole
// reply. A client that stops reading therefore stalls only itself.
class ConnectionPool {
 public:
  using ConnectionId = std::uint64_t;
  // `body` is empty for a multipart request. The handler returns the reply, or nothing and later calls send_reply.
  using RequestHandler =
      std::function<std::optional<Reply>(ConnectionId, const std::string& client_key, std::optional<std::string> body)>;

  // Of unread replies and unprocessed input, in all connections that hold more than small_buffer_bytes.
  static constexpr std::size_t max_buffered_bytes = 16 << 20;
  static constexpr std::size_t small_buffer_bytes = 4096;

  ConnectionPool(asio::io_context& event_loop, std::optional<CurveCredentials> credentials, std::size_t max_connections,
                 RequestHandler handler)
      : credentials_(std::move(credentials)),
        max_connections_(max_connections),
        handler_(std::move(handler)),
        acceptor_(event_loop) {}

  // Takes ownership of the descriptor.
  void start_accepting(const ListeningSocket& listener) {
    acceptor_.assign(Protocol(listener.address_family, 0), listener.descriptor);
    accept_connection();
  }

  // Does nothing if the connection has been evicted.
  void send_reply(ConnectionId id, Reply reply) {
    update_connection(id, [&](Connection& connection) { queue_reply(connection, std::move(reply)); });
  }

  // Call it periodically: leases expire, and descriptors become available, with no event here.
  void run_maintenance() {
    enforce_buffer_limit();
    if (!is_accepting_) accept_connection();
  }

 private:
  using Protocol = asio::generic::stream_protocol;
  using Socket = asio::basic_stream_socket<Protocol, asio::io_context::executor_type>;
  using ErrorCode = boost::system::error_code;
  using Clock = std::chrono::steady_clock;

  struct Connection {
    Connection(ConnectionId new_id, Socket accepted, const CurveCredentials* credentials)
        : id(new_id), socket(std::move(accepted)), stream(credentials) {}

    std::size_t get_input_bytes() const {
      return stream.get_input_bytes() + (next_request && next_request->body ? next_request->body->size() : 0);
    }
    std::size_t get_charged_bytes() const {
      const std::size_t bytes = get_input_bytes() + (session_lease.expired() ? stream.get_output_bytes() : 0);
      return bytes > small_buffer_bytes ? bytes : 0;
    }

    ConnectionId id;
    Socket socket;
    ZmtpStream stream;
    std::optional<Envelope> reply_envelope;   // Set while a request is in service.
    std::optional<ZmtpMessage> next_request;  // Reading pauses while this is set.
    std::weak_ptr<const void> session_lease;  // Of the reply in the stream's output.
    Clock::time_point last_transfer_time = Clock::now();
    std::size_t buffered_bytes = 0;  // As of the last update.
    bool is_waiting_to_read = false, is_waiting_to_write = false, is_resume_posted = false;
    bool is_input_closed = false, is_output_closed = false;
  };

  void accept_connection() {
    is_accepting_ = true;
    acceptor_.async_accept([this](ErrorCode error, Socket socket) {
      is_accepting_ = false;
      if (error) return;  // run_maintenance retries.
      error = socket.non_blocking(true, error);
      if (!error && (connections_.size() < max_connections_ || evict_idle_connection())) {
        const ConnectionId id = ++last_id_;
        connections_.try_emplace(id, id, std::move(socket), credentials_ ? &*credentials_ : nullptr);
        update_connection(id, [](Connection&) {});
      }
      accept_connection();
    });
  }

  // Applies `event` to the connection if it still exists, and then does whatever that made possible.
  void update_connection(ConnectionId id, const auto& event) {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    Connection& connection = found->second;
    event(connection);
    try {
      process_input(connection);
    } catch (const ProtocolError&) {
      // It stays until its request is answered, so that reconnecting cannot multiply queued requests.
      connection.is_input_closed = connection.is_output_closed = true;
    }
    const bool has_work = connection.next_request || connection.stream.has_output();
    const bool is_finished = connection.is_output_closed || (connection.is_input_closed && !has_work);
    if (!is_finished) {
      schedule_events(connection);
    } else if (!connection.reply_envelope) {
      close_connection(id);
      return;
    }
    account_buffers(connection);
  }

  // Starts at most one request, so that connections take turns.
  void process_input(Connection& connection) {
    if (connection.is_output_closed) return;
    if (!connection.next_request) connection.next_request = connection.stream.parse_message();
    write_output(connection);
    if (!can_start_request(connection)) return;
    ZmtpMessage request = std::exchange(connection.next_request, std::nullopt).value_or(ZmtpMessage());
    connection.reply_envelope = std::move(request.envelope);
    if (auto reply = handler_(connection.id, connection.stream.client_key(), std::move(request.body))) {
      queue_reply(connection, std::move(*reply));
    }
    connection.next_request = connection.stream.parse_message();
    write_output(connection);
  }

  static bool can_start_request(const Connection& connection) {
    return connection.next_request && !connection.reply_envelope && !connection.stream.has_output();
  }

  static void queue_reply(Connection& connection, Reply reply) {
    const Envelope envelope = std::exchange(connection.reply_envelope, std::nullopt).value_or(Envelope());
    connection.stream.append_reply(envelope, std::move(reply.bytes));
    connection.session_lease = std::move(reply.session_lease);
    connection.last_transfer_time = Clock::now();
  }

  void schedule_events(Connection& connection) {
    const ConnectionId id = connection.id;
    if (!connection.next_request && !connection.is_input_closed &&
        !std::exchange(connection.is_waiting_to_read, true)) {
      connection.socket.async_wait(Socket::wait_read, [this, id](ErrorCode) {
        update_connection(id, [this](Connection& readable) { read_input(readable); });
      });
    }
    if (connection.stream.has_output() && !std::exchange(connection.is_waiting_to_write, true)) {
      connection.socket.async_wait(Socket::wait_write, [this, id](ErrorCode) {
        update_connection(id, [](Connection& writable) { writable.is_waiting_to_write = false; });
      });
    }
    if (can_start_request(connection) && !std::exchange(connection.is_resume_posted, true)) {
      asio::post(acceptor_.get_executor(),
                 [this, id] { update_connection(id, [](Connection& resumed) { resumed.is_resume_posted = false; }); });
    }
  }

  void read_input(Connection& connection) {
    connection.is_waiting_to_read = false;
    ErrorCode error;
    const std::size_t byte_count = connection.socket.read_some(asio::buffer(read_buffer_), error);
    if (error == asio::error::would_block) return;
    if (error) connection.is_input_closed = true;
    connection.stream.append_input({read_buffer_.data(), byte_count});
    connection.last_transfer_time = Clock::now();
  }

  static void write_output(Connection& connection) {
    while (connection.stream.has_output() && !connection.is_waiting_to_write && !connection.is_output_closed) {
      const auto [first, second] = connection.stream.peek_output();
      ErrorCode error;
      connection.stream.consume_output(
          connection.socket.write_some(std::array{asio::buffer(first), asio::buffer(second)}, error));
      if (error == asio::error::would_block) return;
      if (error) connection.is_output_closed = true;
      connection.last_transfer_time = Clock::now();
    }
  }

  void account_buffers(Connection& connection) {
    const std::size_t bytes = connection.get_input_bytes() + connection.stream.get_output_bytes();
    const std::size_t previous_bytes = std::exchange(connection.buffered_bytes, bytes);
    if (bytes <= small_buffer_bytes) {
      if (previous_bytes > small_buffer_bytes) large_buffer_ids_.erase(connection.id);
    } else if (bytes > previous_bytes) {
      large_buffer_ids_.insert(connection.id);
      enforce_buffer_limit();
    }
  }

  // Evicts the connections that have made no progress for longest. The most recent always stays, whatever its size.
  void enforce_buffer_limit() {
    std::vector<const Connection*> charged;
    std::size_t total_bytes = 0;
    for (const ConnectionId id : large_buffer_ids_) {
      const Connection& connection = connections_.at(id);
      const std::size_t bytes = connection.get_charged_bytes();
      total_bytes += bytes;
      if (bytes > 0) charged.push_back(&connection);
    }
    while (total_bytes > max_buffered_bytes && charged.size() > 1) {
      const auto oldest = std::ranges::min_element(charged, {}, &Connection::last_transfer_time);
      total_bytes -= std::min(total_bytes, (*oldest)->get_charged_bytes());
      close_connection((*oldest)->id);
      charged.erase(oldest);
    }
  }

  // Closes the least recently used connection that has no request in service; ZeroMQ clients reconnect by themselves.
  // Unfinished handshakes go first once they are many, so that peers with no key cannot displace the clients.
  bool evict_idle_connection() {
    const auto is_in_handshake = [](const Connection& connection) { return !connection.stream.is_established(); };
    const bool has_many_handshakes = std::cmp_greater(
        std::ranges::count_if(connections_ | std::views::values, is_in_handshake), max_connections_ / 4);
    const Connection* oldest = nullptr;
    for (const Connection& connection : connections_ | std::views::values) {
      if (connection.reply_envelope || (has_many_handshakes && !is_in_handshake(connection))) continue;
      if (oldest == nullptr || connection.last_transfer_time < oldest->last_transfer_time) oldest = &connection;
    }
    if (oldest != nullptr) close_connection(oldest->id);
    return oldest != nullptr;
  }

  void close_connection(ConnectionId id) {
    large_buffer_ids_.erase(id);
    connections_.erase(id);
  }

  std::optional<CurveCredentials> credentials_;
  std::size_t max_connections_;
  RequestHandler handler_;
  asio::basic_socket_acceptor<Protocol, asio::io_context::executor_type> acceptor_;
  bool is_accepting_ = false;
  ConnectionId last_id_ = 0;
  std::unordered_map<ConnectionId, Connection> connections_;
  std::set<ConnectionId> large_buffer_ids_;
  std::vector<char> read_buffer_ = std::vector<char>(64 << 10);
};

}  // namespace dialgym::host::server
