// The address that the server listens on, in ZeroMQ's syntax.
#pragma once

#include <filesystem>
#include <string>

namespace dialgym::host::server {

struct ListeningSocket {
  int descriptor = -1;
  int address_family = 0;
  std::string address;  // With any * resolved.
};

// Removes the files that listening created.
class Endpoint {
 public:
  // Throws BadInput unless the address is loopback or a socket file, or clients are authenticated.
  Endpoint(std::string address, bool is_authenticated);
  ~Endpoint();
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;

  // The caller owns the descriptor. Throws BadInput.
  ListeningSocket open_listener();

 private:
  ListeningSocket open_tcp_listener() const;
  ListeningSocket open_ipc_listener();

  std::string address_;
  std::string host_, port_;  // Of a tcp address.
  std::filesystem::path temporary_directory_, socket_file_;
};

}  // namespace dialgym::host::server
