// Exceptions inside a plugin, statuses at its edge.
#pragma once

#include <exception>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "abi/base.h"
#include "format.hpp"

namespace dialgym {

// An error that the user can fix. Name the file, key or value, and the fix. Any other exception is a failure.
class BadInput : public std::runtime_error {
 public:
  template <class... Args>
  explicit BadInput(std::format_string<Args...> message, Args&&... args)
      : std::runtime_error(format_text(message, std::forward<Args>(args)...)) {}
};

namespace detail {

inline dg_status report(dg_error* error, dg_status status, std::string_view message) noexcept {
  error->message[message.copy(error->message, sizeof error->message - 1)] = '\0';
  return status;
}

dg_status guarded(dg_error* error, auto&& work) noexcept {
  try {
    work();
    return DG_OK;
  } catch (const BadInput& exception) {
    return report(error, DG_BAD_INPUT, exception.what());
  } catch (const std::exception& exception) {
    return report(error, DG_FAILED, exception.what());
  } catch (...) {
    return report(error, DG_FAILED, "an exception of unknown type");
  }
}

}  // namespace detail
}  // namespace dialgym
