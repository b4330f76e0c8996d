// The C++ side of measure.py, which compares these measurements. Each mode but echo prints a ThroughputTimer's line.
//
//   wire-benchmark echo ENDPOINT REPLY_BYTES                     answers any request; prints its endpoint
//   wire-benchmark local TASK ENVS SECONDS                       steps environments in this process
//   wire-benchmark clients TASK ENVS SECONDS ADDRESS CLIENTS     steps them through a server, or an echo if TASK is -
#include <ctime>
#include <iostream>
#include <string>
#include <vector>

#include <zmq_addon.hpp>

#include <dialgym/random.hpp>

#include "platform/console/installation.hpp"
#include "platform/console/progress.hpp"
#include "platform/runtime/env/environment.hpp"
#include "platform/runtime/loader/registry.hpp"

namespace {

using namespace dialgym;
using namespace dialgym::host;

// Requests for the first three slots: always allowed, so that no step is a cheap wasted one.
std::int32_t sample_request_action(Random& random) { return static_cast<std::int32_t>(3 * random.below(3)); }

struct ThroughputTimer {
  // Steps, seconds, and this process's seconds of CPU.
  void print_totals(std::size_t step_count) const {
    std::cout << step_count << ' ' << wall.seconds() << ' ' << static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC
              << '\n';
  }

  Stopwatch wall;
  std::clock_t cpu = std::clock();
};

void run_echo_server(const std::string& endpoint, std::size_t reply_bytes) {
  zmq::context_t context;
  zmq::socket_t socket(context, zmq::socket_type::router);
  socket.bind(endpoint);
  std::cout << socket.get(zmq::sockopt::last_endpoint) << '\n' << std::flush;
  const std::string reply(reply_bytes, ' ');
  for (std::vector<zmq::message_t> frames; zmq::recv_multipart(socket, std::back_inserter(frames)); frames.clear()) {
    frames.back() = zmq::message_t(reply);
    zmq::send_multipart(socket, frames);
  }
}

void time_local(const std::string& id, std::size_t env_count, double seconds) {
  const Task task(open_registry().find_domain(id), id);
  std::vector<Environment> environments;
  Random random(1);
  while (environments.size() < env_count) environments.emplace_back(task).reset(random());
  const ThroughputTimer timer;
  std::size_t step_count = 0;
  for (; timer.wall.seconds() < seconds; step_count += env_count) {
    for (Environment& environment : environments) {
      if (environment.step(sample_request_action(random)).done) environment.reset(random());
    }
  }
  timer.print_totals(step_count);
}

class Client {
 public:
  Client(zmq::context_t& context, const std::string& address, const std::string& task, std::size_t env_count)
      : socket_(context, zmq::socket_type::req), env_count_(env_count) {
    socket_.set(zmq::sockopt::rcvtimeo, 30'000);
    socket_.set(zmq::sockopt::linger, 0);
    socket_.connect(address);
    send_request(format_text(R"({{"op":"open","task":"{}","envs":{},"autoreset":"same_step","format":"{}"}})", task,
                             env_count, env_count < 8 ? "dense" : "sparse"));
    constexpr std::string_view session_prefix = R"("session":")";
    const std::string_view open_reply = receive_reply();
    if (task != "-")
      session_ = open_reply.substr(open_reply.find(session_prefix) + session_prefix.size(), session_.size());
    send_request(format_text(R"({{"op":"reset","session":"{}","seq":1}})", session_));
    receive_reply();
  }

  void send_step(Random& random) {
    std::string request = format_text(R"({{"op":"step","session":"{}","seq":{}}})", session_, ++sequence_) + '\0';
    for (std::size_t env = 0; env < env_count_; ++env) {
      const std::int64_t action = sample_request_action(random);
      request.append(reinterpret_cast<const char*>(&action), sizeof action);
    }
    send_request(request);
  }

  std::string_view receive_reply() {
    if (!socket_.recv(reply_)) throw std::runtime_error("the server did not answer");
    if (reply_.to_string_view().starts_with(R"({"error")")) throw std::runtime_error(reply_.to_string());
    return reply_.to_string_view();
  }

  void close_session() {
    send_request(format_text(R"({{"op":"close","session":"{}"}})", session_));
    receive_reply();
  }

 private:
  void send_request(const std::string& request) { socket_.send(zmq::buffer(request)); }

  zmq::socket_t socket_;
  zmq::message_t reply_;
  std::size_t env_count_;
  std::string session_ = std::string(32, '0');
  std::uint64_t sequence_ = 1;
};

// Each client has a connection and a session of its own, and one request in flight.
void time_clients(const std::string& task, std::size_t env_count, double seconds, const std::string& address,
                  std::size_t count) {
  zmq::context_t context;
  std::vector<Client> clients;
  while (clients.size() < count) clients.emplace_back(context, address, task, env_count);
  Random random(1);
  const ThroughputTimer timer;
  for (Client& client : clients) client.send_step(random);
  std::size_t step_count = 0;
  for (bool is_running = true; is_running; step_count += count * env_count) {
    is_running = timer.wall.seconds() < seconds;
    for (Client& client : clients) {
      client.receive_reply();
      if (is_running) client.send_step(random);
    }
  }
  timer.print_totals(step_count);
  for (Client& client : clients) client.close_session();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 3 && arguments[0] == "echo") {
    run_echo_server(arguments[1], std::stoul(arguments[2]));
  } else if (arguments.size() == 4 && arguments[0] == "local") {
    time_local(arguments[1], std::stoul(arguments[2]), std::stod(arguments[3]));
  } else if (arguments.size() == 6 && arguments[0] == "clients") {
    time_clients(arguments[1], std::stoul(arguments[2]), std::stod(arguments[3]), arguments[4],
                 std::stoul(arguments[5]));
  } else {
    std::cerr << "run benchmarks/server/measure.py\n";
    return 2;
  }
}
