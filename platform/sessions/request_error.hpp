#pragma once

#include <stdexcept>
#include <utility>

#include <dialgym/format.hpp>

namespace dialgym::host::sessions {

// Rejects a request, which then has no effect. docs/protocol.md lists the codes, which are stable.
class RequestError : public std::runtime_error {
 public:
  template <class... Args>
  RequestError(const char* code, std::format_string<Args...> message, Args&&... args)
      : std::runtime_error(format_text(message, std::forward<Args>(args)...)), code_(code) {}

  const char* code() const { return code_; }

 private:
  const char* code_;
};

}  // namespace dialgym::host::sessions
