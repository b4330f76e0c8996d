#include "files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include <dialgym/error.hpp>

#include "atomic_file_writer.hpp"

namespace dialgym::host {
namespace {

std::size_t get_size_or_zero(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

void check_size(const std::filesystem::path& path, std::size_t size, std::size_t limit) {
  if (size > limit) throw BadInput("{} is larger than the limit of {} MB", path.string(), limit / megabyte);
}

}  // namespace

void require_size_within(const std::filesystem::path& path, std::size_t limit) {
  check_size(path, get_size_or_zero(path), limit);
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const std::unique_ptr<std::FILE, decltype([](std::FILE* open) { std::fclose(open); })> file(
      std::fopen(path.c_str(), "rbe"));
  if (!file) throw BadInput("cannot read {}: {}", path.string(), std::strerror(errno));
  const std::size_t size = get_size_or_zero(path);
  check_size(path, size, limit);
  std::string bytes;
  bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw BadInput("cannot read {}: {}", path.string(), std::strerror(errno));
    check_size(path, bytes.size(), limit);
  }
  return bytes;
}

void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFileWriter(path, bytes).commit();
}

}  // namespace dialgym::host
