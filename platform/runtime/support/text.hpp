// Parsing what users type, and suggesting corrections.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <dialgym/numbers.hpp>

namespace dialgym::host {

// "did you mean 'X'?" if one of `candidates` is near; otherwise the choices if they are few, or else `fallback`.
std::string suggest_name(std::string_view name, std::span<const std::string> candidates,
                         std::string_view fallback = {});

}  // namespace dialgym::host
