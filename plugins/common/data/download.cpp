#include "download.hpp"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <thread>

namespace dialgym::data {
namespace {

using std::chrono::seconds;

constexpr int max_attempts = 5;
constexpr seconds initial_backoff{1}, max_retry_after{120};
constexpr long timeout_seconds = 30;

std::string get_environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Empty for libcurl's default.
std::string find_ca_bundle() {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (std::string path = get_environment_variable(variable); !path.empty()) return path;
  }
  // An installation has a bundle beside its copy of libcurl, whose default is a path in the build environment.
  Dl_info libcurl{};
  dladdr(reinterpret_cast<void*>(&curl_easy_init), &libcurl);
  const std::filesystem::path bundle = std::filesystem::path(libcurl.dli_fname).replace_filename("cacert.pem");
  return exists(bundle) ? bundle.string() : "";
}

// libcurl reads none of these environment variables itself.
void set_trusted_certificates(CURL* curl) {
  if (const std::string bundle = find_ca_bundle(); !bundle.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, bundle.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, bundle.c_str());
  }
  if (const std::string directory = get_environment_variable("SSL_CERT_DIR"); !directory.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, directory.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, directory.c_str());
  }
}

bool is_transient_error(CURL* curl, CURLcode code) {
  if (code != CURLE_HTTP_RETURNED_ERROR) {
    return std::ranges::contains(std::array{CURLE_GOT_NOTHING, CURLE_PARTIAL_FILE, CURLE_RECV_ERROR}, code);
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return std::ranges::contains(std::array{408, 429, 500, 502, 503, 504, 522, 524}, status);
}

// 0 if the response has no such header.
seconds get_retry_after(CURL* curl) {
  curl_off_t delay = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &delay);
  return seconds(delay);
}

}  // namespace

std::string download_url(const Host& host, const std::string& url, std::size_t max_size) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = handle.get();
  std::string body;
  std::array<char, CURL_ERROR_SIZE> error_buffer{};
  const curl_write_callback append_bytes = [](char* bytes, std::size_t /*item_size*/, std::size_t count, void* output) {
    static_cast<std::string*>(output)->append(bytes, count);
    return count;
  };
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
  set_trusted_certificates(curl);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(max_size));
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error_buffer.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);

  seconds backoff = initial_backoff;
  for (int attempt = 1;; ++attempt, backoff *= 2) {
    body.clear();
    const CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_OK) return body;
    const std::string error =
        format_text("{}: {}", url, error_buffer[0] == '\0' ? curl_easy_strerror(code) : error_buffer.data());
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      throw std::runtime_error(error + "; CURL_CA_BUNDLE, SSL_CERT_FILE or SSL_CERT_DIR names the trusted CAs");
    }
    if (!is_transient_error(curl, code)) throw std::runtime_error(error);
    if (attempt == max_attempts) throw std::runtime_error(format_text("{}, after {} attempts", error, attempt));
    const seconds delay = std::max(backoff, get_retry_after(curl));
    if (delay > max_retry_after) {
      throw std::runtime_error(format_text("{}; Retry-After is {} s, over the limit of {} s, so try again later", error,
                                           delay.count(), max_retry_after.count()));
    }
    host.log_message(format_text("{}; retrying in {} s", error, delay.count()));
    std::this_thread::sleep_for(delay);
  }
}

}  // namespace dialgym::data
