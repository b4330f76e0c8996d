#include "remote_files.hpp"

#include <algorithm>
#include <stdexcept>

#include "download.hpp"

namespace dialgym::data {
namespace {

namespace fs = std::filesystem;

// Moves the mirror that served the file to the front, so that a failing one does not delay every file.
std::string download_file(const Host& host, const RemoteFile& file, std::size_t max_size,
                          std::vector<std::string_view>& mirror_urls) {
  std::string errors;
  for (std::string_view& mirror_url : mirror_urls) {
    const std::string url = format_text("{}{}{}", mirror_url, mirror_url.ends_with('/') ? "" : "/", file.name);
    try {
      std::string bytes = download_url(host, url, max_size);
      const std::string sha256 = host.compute_sha256(bytes);
      if (sha256 == file.sha256) {
        std::swap(mirror_url, mirror_urls.front());
        return bytes;
      }
      errors += format_text("\n  {}: its checksum is wrong: SHA-256 {}, expected {}", url, sha256, file.sha256);
    } catch (const std::runtime_error& error) {
      errors += format_text("\n  {}", error.what());
    }
  }
  throw std::runtime_error(format_text("cannot download {}; --from URL names another mirror{}", file.name, errors));
}

}  // namespace

std::size_t download_files(const Request& request, const Manifest& manifest) {
  const Host& host = request.host;
  std::vector mirror_urls(std::from_range, manifest.mirror_urls);
  if (!request.mirror_url.empty()) mirror_urls = {request.mirror_url};
  const fs::path directory = request.output_directory / manifest.subdirectory;
  host.lock_directory(directory);
  std::size_t download_count = 0;
  for (const RemoteFile& file : manifest.files) {
    const fs::path path = directory / file.name;
    if (exists(path) && host.compute_file_sha256(path) == file.sha256) continue;
    const std::string bytes = download_file(host, file, manifest.max_file_size, mirror_urls);
    if (exists(path)) {
      host.log_message(
          format_text("{} had another checksum, and is kept as {}", path.string(), host.backup_file(path)));
    }
    create_directories(path.parent_path());
    host.write_file(path, bytes);
    host.log_message(format_text("downloaded {}", file.name));
    ++download_count;
  }
  return download_count;
}

bool verify_files(const Request& request, const Manifest& manifest) {
  bool is_intact = true;
  for (const RemoteFile& file : manifest.files) {
    const std::optional<fs::path> path = request.find_file(fs::path(manifest.subdirectory) / file.name);
    FileState state = FileState::missing;
    if (path) state = request.host.compute_file_sha256(*path) == file.sha256 ? FileState::ok : FileState::changed;
    print_file_state(request.host, state, path.value_or(file.name));
    is_intact = is_intact && state == FileState::ok;
  }
  return is_intact;
}

}  // namespace dialgym::data
