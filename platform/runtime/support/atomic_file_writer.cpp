#include "atomic_file_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include <dialgym/error.hpp>

// A false positive of GCC 16 when a compilation unit has two std::generator coroutines.
#pragma GCC diagnostic ignored "-Wmismatched-new-delete"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

bool write_pieces(std::FILE* file, std::generator<std::string_view>& pieces) {
  if (file == nullptr) return false;
  for (const std::string_view piece : pieces) {
    if (std::fwrite(piece.data(), 1, piece.size(), file) != piece.size()) return false;
  }
  return std::fflush(file) == 0;
}

std::generator<std::string_view> yield_once(std::string_view bytes) { co_yield bytes; }

}  // namespace

void ensure_directory(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) throw BadInput("cannot create the directory {}: {}", directory.string(), error.message());
}

AtomicFileWriter::AtomicFileWriter(fs::path file, std::string_view bytes, mode_t permissions)
    : AtomicFileWriter(std::move(file), yield_once(bytes), permissions) {}

// It delegates, so that the destructor removes the part after any exception.
AtomicFileWriter::AtomicFileWriter(fs::path file, std::generator<std::string_view> pieces, mode_t permissions)
    : AtomicFileWriter(std::move(file)) {
  std::error_code ignored;
  const fs::file_status existing = fs::status(file_, ignored);
  if (fs::equivalent(file_, "/dev/stdout", ignored)) {
    if (!write_pieces(stdout, pieces)) throw_write_error();
  } else if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    const File device(std::fopen(file_.c_str(), "wbe"));
    if (!write_pieces(device.get(), pieces)) throw_write_error();
  } else {
    target_ = fs::weakly_canonical(file_);
    part_ = format_text("{}.{}.part", target_.string(), getpid());
    std::remove(part_.c_str());  // A killed process may have had this id.
    if (fs::exists(existing)) permissions = static_cast<mode_t>(existing.permissions());
    const int descriptor = open(part_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (descriptor < 0) throw_write_error();
    if (fs::exists(existing)) fchmod(descriptor, permissions);  // Whatever the umask.
    const File part(fdopen(descriptor, "wb"));
    if (!write_pieces(part.get(), pieces) || fsync(descriptor) != 0) throw_write_error();
  }
}

AtomicFileWriter::~AtomicFileWriter() {
  if (!part_.empty()) std::remove(part_.c_str());
}

void AtomicFileWriter::commit() {
  if (!part_.empty() && std::rename(part_.c_str(), target_.c_str()) != 0) throw_write_error();
  part_.clear();
}

void AtomicFileWriter::throw_write_error() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + file_.string());
}

}  // namespace dialgym::host
