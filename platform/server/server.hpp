#pragma once

#include <functional>
#include <string>

#include "settings.hpp"

namespace dialgym::host::server {

// Serves until SIGINT, SIGTERM or SIGHUP, or until the parent exits. Calls `on_listening` with the bound endpoint.
// Throws BadInput for settings that are invalid or unsafe.
void serve(const ServerSettings& settings, const std::function<void(const std::string&)>& on_listening);

}  // namespace dialgym::host::server
