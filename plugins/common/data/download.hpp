#pragma once

#include <cstddef>
#include <string>

#include "host.hpp"

namespace dialgym::data {

// The body of an http, https or file URL. Retries transient errors with exponential backoff, and logs each retry.
// Throws std::runtime_error if the request fails, stalls for 30 s or exceeds `max_size` bytes.
std::string download_url(const Host& host, const std::string& url, std::size_t max_size);

}  // namespace dialgym::data
