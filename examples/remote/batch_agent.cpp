// A random agent that steps 64 environments with each request, on the binary format. It needs nothing of dialgym's.
//
//   dialgym serve &
//   batch-agent tcp://127.0.0.1:5555 demo/env1
#include <cstdint>
#include <format>
#include <iostream>
#include <string>
#include <vector>

#include <boost/random/mersenne_twister.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <nlohmann/json.hpp>
#include <zmq.hpp>

namespace {

using Json = nlohmann::json;

constexpr std::size_t env_count = 64;
constexpr int step_count = 200;
// The arrays follow a 32-byte header, and 4 bytes each for an environment's reward and failure cause.
constexpr std::size_t done_offset = 32 + (8 * env_count);
constexpr std::size_t success_offset = done_offset + env_count;
constexpr std::size_t masks_offset = success_offset + (2 * env_count);

std::string send_request(zmq::socket_t& socket, const Json& header, const std::vector<std::int64_t>& actions = {}) {
  std::string request = header.dump() + '\0';
  request.append(reinterpret_cast<const char*>(actions.data()), actions.size() * sizeof(std::int64_t));
  socket.send(zmq::buffer(request));
  zmq::message_t reply;
  if (!socket.recv(reply)) throw std::runtime_error("the server did not answer");
  if (reply.to_string_view().starts_with(R"({"error")")) throw std::runtime_error(reply.to_string());
  return reply.to_string();
}

void play_dialogues(const std::string& address, const std::string& task) {
  zmq::context_t context;
  zmq::socket_t socket(context, zmq::socket_type::req);
  socket.set(zmq::sockopt::rcvtimeo, 30'000);
  socket.set(zmq::sockopt::linger, 0);
  socket.connect(address);

  const Json open_reply = Json::parse(send_request(
      socket, {{"op", "open"}, {"task", task}, {"envs", env_count}, {"autoreset", "same_step"}, {"format", "sparse"}}));
  const Json& session = open_reply["session"];
  const std::size_t action_count = open_reply["task"]["action_names"].size();
  boost::random::mt19937 engine(1);
  const boost::random::uniform_int_distribution<std::size_t> action_distribution(0, action_count - 1);

  std::string turn = send_request(socket, {{"op", "reset"}, {"session", session}, {"seq", 1}, {"seed", 1}});
  std::vector<std::int64_t> actions(env_count);
  int dialogue_count = 0;
  int success_count = 0;
  for (int step = 0; step < step_count; ++step) {
    for (std::size_t env = 0; env < env_count; ++env) {
      std::size_t action = action_distribution(engine);
      while (turn[masks_offset + (env * action_count) + action] == 0) action = action_distribution(engine);
      actions[env] = static_cast<std::int64_t>(action);
    }
    turn = send_request(socket, {{"op", "step"}, {"session", session}, {"seq", step + 2}}, actions);
    for (std::size_t env = 0; env < env_count; ++env) {
      dialogue_count += turn[done_offset + env];
      success_count += turn[success_offset + env];
    }
  }
  send_request(socket, {{"op", "close"}, {"session", session}});
  std::cout << std::format("{} of {} dialogues succeeded\n", success_count, dialogue_count);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: batch-agent ADDRESS TASK");
    play_dialogues(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
