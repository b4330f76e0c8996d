// NFS shares flock between hosts only for a regular file that is open for writing, so DirectoryLock locks one. The
// holder deletes it on release; a file left by a killed process is unlocked, and the next holder reuses it.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>

#include <boost/scope/unique_fd.hpp>

#include <dialgym/error.hpp>

#include "atomic_file_writer.hpp"
#include "files.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;
using boost::scope::unique_fd;

constexpr int open_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

bool is_permission_error(int error) { return error == EACCES || error == EPERM || error == EROFS; }

[[noreturn]] void throw_lock_error(const fs::path& path, int error) {
  throw BadInput("cannot lock {}: {}", path.string(), std::strerror(error));
}

// Whoever may write to the directory may lock the file, whatever the creator's umask and primary group.
void copy_directory_permissions(const fs::path& directory, const unique_fd& file) {
  struct stat status{};
  if (stat(directory.c_str(), &status) != 0) return;
  std::ignore = fchown(file.get(), static_cast<uid_t>(-1), status.st_gid);
  fchmod(file.get(), (status.st_mode & 0666) | 0600);
}

// Returns no descriptor if the file is ignored and the directory is read-only, where there is nothing to protect.
unique_fd open_lock_file(const fs::path& path) {
  for (;;) {
    unique_fd file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | open_flags, 0666));
    if (file) {
      copy_directory_permissions(path.parent_path(), file);
      return file;
    }
    const int create_error = errno;
    if (create_error != EEXIST && !is_permission_error(create_error)) throw_lock_error(path, create_error);
    file.reset(open(path.c_str(), O_RDWR | open_flags));
    if (!file && is_permission_error(errno)) file.reset(open(path.c_str(), O_RDONLY | open_flags));
    if (file) return file;
    if (errno != ENOENT) throw_lock_error(path, errno);
    if (create_error != EEXIST) return {};
  }
}

// Opens `path` again because, unlike stat, open bypasses an NFS client's attribute cache.
bool is_same_file(const fs::path& path, const unique_fd& file) {
  const unique_fd reopened(open(path.c_str(), O_RDONLY | open_flags));
  if (!reopened && errno != ENOENT && errno != ESTALE) throw_lock_error(path, errno);
  struct stat expected{};
  struct stat actual{};
  return reopened && fstat(file.get(), &expected) == 0 && fstat(reopened.get(), &actual) == 0 &&
         expected.st_ino == actual.st_ino;
}

// Returns the descriptor of the locked file, or -1 if the directory needs no lock.
int acquire_lock(const fs::path& directory) {
  ensure_directory(directory);
  const fs::path path = directory / ".dialgym.lock";
  while (unique_fd file = open_lock_file(path)) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) throw BadInput("another dialgym process is working in {}", directory.string());
      if (errno == EBADF) throw_lock_error(path, EACCES);  // NFS, and a file that is open only for reading.
      // A file system without locks, such as Lustre mounted with noflock, remains usable.
    }
    // The previous holder may have deleted the file between open and flock.
    if (!is_same_file(path, file)) continue;
    const int descriptor = file.get();
    file.release();
    return descriptor;
  }
  return -1;
}

}  // namespace

DirectoryLock::DirectoryLock(const fs::path& directory) : descriptor_(acquire_lock(directory)) {}

DirectoryLock::~DirectoryLock() {
  if (descriptor_ < 0) return;
  // The directory may have been renamed while locked; /proc gives the file's current path.
  std::error_code ignored;
  fs::remove(fs::read_symlink(format_text("/proc/self/fd/{}", descriptor_), ignored), ignored);
  close(descriptor_);
}

}  // namespace dialgym::host
