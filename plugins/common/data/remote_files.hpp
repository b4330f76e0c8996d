// A data set that is a fixed list of files with known checksums.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "host.hpp"

namespace dialgym::data {

struct RemoteFile {
  std::string_view name;
  std::string_view sha256;
};

struct Manifest {
  std::string_view subdirectory;  // Of a data directory.
  std::span<const RemoteFile> files;
  std::span<const std::string_view> mirror_urls;  // Unless the request has its own.
  std::size_t max_file_size;
};

// Downloads each file that is missing or changed, and backs up a changed one. Returns the number of downloads.
std::size_t download_files(const Request& request, const Manifest& manifest);

// Prints each file's state. Returns whether all are present and unchanged.
bool verify_files(const Request& request, const Manifest& manifest);

}  // namespace dialgym::data
