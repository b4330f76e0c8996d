#pragma once

#include <stdexcept>

namespace dialgym::host::server {

// The peer violated ZMTP or CurveZMQ. Its connection is closed with no reply.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace dialgym::host::server
