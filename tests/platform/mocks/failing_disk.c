// For LD_PRELOAD. The file that a process writes as its $FAIL_AT-th is truncated to half. Then the process gets the
// signal $FAIL_WITH or, if that is 0, learns that the disk is full.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int setting(const char* name) {
  const char* value = getenv(name);
  return value == nullptr ? 0 : (int)strtol(value, nullptr, 10);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] int fsync(int descriptor) {
  static int count = 0;
  if (++count != setting("FAIL_AT")) return 0;
  if (ftruncate(descriptor, lseek(descriptor, 0, SEEK_END) / 2) != 0) abort();
  raise(setting("FAIL_WITH"));
  errno = ENOSPC;
  return -1;
}
