#include "endpoint.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <dialgym/error.hpp>

#include "platform/runtime/support/text.hpp"

namespace dialgym::host::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view tcp_scheme = "tcp://";
constexpr std::string_view ipc_scheme = "ipc://";
constexpr std::string_view abstract_ipc_prefix = "ipc://@";

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

// The numeric address for *, the name of a network interface, or an IPv6 address in brackets. Others are unchanged.
std::string resolve_host(const std::string& host) {
  if (host == "*") return "0.0.0.0";
  if (host.starts_with('[') && host.ends_with(']')) return host.substr(1, host.size() - 2);
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return host;
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> interfaces(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_name == host && entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET) {
      return inet_ntoa(reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr);
    }
  }
  return host;
}

// Returns the descriptor, or -1 with errno set.
int bind_and_listen(const sockaddr* address, socklen_t address_bytes) {
  const int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return -1;
  const auto set_option = [&](int level, int name, int value) {
    setsockopt(descriptor, level, name, &value, sizeof value);
  };
  if (address->sa_family != AF_UNIX) {  // Accepted sockets inherit these.
    set_option(SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  }
  if (address->sa_family == AF_INET6) set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(descriptor, address, address_bytes) == 0 && listen(descriptor, SOMAXCONN) == 0) return descriptor;
  const int error_number = errno;
  close(descriptor);
  errno = error_number;
  return -1;
}

std::string get_local_tcp_address(int descriptor) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t address_bytes = sizeof storage;
  getsockname(descriptor, address, &address_bytes);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, address_bytes, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? format_text("tcp://[{}]:{}", host.data(), port.data())
                                       : format_text("tcp://{}:{}", host.data(), port.data());
}

// Removes the socket file of a server that was killed. Throws BadInput for any other file.
void remove_stale_socket(const fs::path& file, const sockaddr_un& address) {
  const fs::file_status status = fs::symlink_status(file);
  if (!fs::exists(status)) return;
  if (!fs::is_socket(status)) throw BadInput("{} exists and is not a socket", file.string());
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const bool is_stale =
      connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 && errno == ECONNREFUSED;
  close(probe);
  if (!is_stale) throw BadInput("another server is listening on {}", file.string());
  fs::remove(file);
}

}  // namespace

Endpoint::Endpoint(std::string address, bool is_authenticated) : address_(std::move(address)) {
  bool is_local = false;
  if (address_.starts_with(tcp_scheme)) {
    const std::size_t colon = address_.rfind(':');
    port_ = address_.substr(colon + 1);
    if (port_ != "*" && !parse_number<std::uint16_t>(port_)) {
      throw BadInput("--bind is {}, expected it to end in a port up to 65535, or in :* for any free port", address_);
    }
    host_ = address_.substr(tcp_scheme.size(), colon - tcp_scheme.size());
    if (host_ == "localhost") host_ = "127.0.0.1";
    is_local = is_loopback(host_);
  } else if (address_.starts_with(ipc_scheme) && address_ != ipc_scheme) {
    is_local = !address_.starts_with(abstract_ipc_prefix);  // An abstract socket has no permissions.
  } else {
    throw BadInput("--bind is '{}', expected tcp://HOST:PORT or ipc://PATH", address_);
  }
  if (!is_local && !is_authenticated) {
    throw BadInput(
        "--bind {} is neither loopback nor a socket file, so it needs --key and --allow; `dialgym keys` "
        "generates keys",
        address_);
  }
}

Endpoint::~Endpoint() {
  std::error_code ignored;
  for (const fs::path& path : {socket_file_, temporary_directory_}) fs::remove(path, ignored);
}

ListeningSocket Endpoint::open_listener() {
  return address_.starts_with(tcp_scheme) ? open_tcp_listener() : open_ipc_listener();
}

ListeningSocket Endpoint::open_tcp_listener() const {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* address = nullptr;
  if (getaddrinfo(resolve_host(host_).c_str(), port_ == "*" ? "0" : port_.c_str(), &hints, &address) != 0) {
    throw BadInput("cannot bind {}: the host is '{}', expected an IP address, a network interface or *", address_,
                   host_);
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(address, freeaddrinfo);
  const int descriptor = bind_and_listen(address->ai_addr, address->ai_addrlen);
  if (descriptor < 0) throw BadInput("cannot bind {}: {}", address_, std::strerror(errno));
  return {descriptor, address->ai_family, get_local_tcp_address(descriptor)};
}

ListeningSocket Endpoint::open_ipc_listener() {
  if (address_ == "ipc://*") {
    std::string directory = fs::temp_directory_path() / "dialgym-XXXXXX";
    if (mkdtemp(directory.data()) == nullptr) throw BadInput("cannot create {}: {}", directory, std::strerror(errno));
    temporary_directory_ = directory;
    address_ = format_text("{}{}/socket", ipc_scheme, directory);
  }
  const std::string path = address_.substr(ipc_scheme.size());
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw BadInput("the socket path {} is longer than {} bytes", path, sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  const bool is_abstract = address_.starts_with(abstract_ipc_prefix);
  if (is_abstract) {
    address.sun_path[0] = '\0';
  } else {
    remove_stale_socket(path, address);
  }
  const mode_t previous_mask = umask(S_IRWXG | S_IRWXO);  // Only the owner may connect to the socket file.
  const int descriptor = bind_and_listen(reinterpret_cast<const sockaddr*>(&address),
                                         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
  umask(previous_mask);
  if (descriptor < 0) throw BadInput("cannot bind {}: {}", address_, std::strerror(errno));
  if (!is_abstract) socket_file_ = path;
  return {descriptor, AF_UNIX, address_};
}

}  // namespace dialgym::host::server
