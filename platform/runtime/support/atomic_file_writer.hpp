// To replace several files together, construct a writer for each, then commit them all.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <generator>
#include <string_view>
#include <utility>

namespace dialgym::host {

// With its parents. Throws BadInput.
void ensure_directory(const std::filesystem::path& directory);

// A file's next content, on disk beside it as NAME.PID.part, which is deleted unless it is committed.
// A device, a pipe or standard output cannot be replaced, and gets the bytes at once.
class AtomicFileWriter {
 public:
  // A file that exists keeps its permissions.
  AtomicFileWriter(std::filesystem::path file, std::string_view bytes, mode_t permissions = 0666);
  // For content that need not fit in memory.
  AtomicFileWriter(std::filesystem::path file, std::generator<std::string_view> pieces, mode_t permissions = 0666);
  ~AtomicFileWriter();
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;

  void commit();

 private:
  explicit AtomicFileWriter(std::filesystem::path file) : file_(std::move(file)) {}
  [[noreturn]] void throw_write_error() const;

  std::filesystem::path file_;
  std::filesystem::path target_;  // Where any links lead.
  std::filesystem::path part_;    // Empty if there is nothing to commit.
};

}  // namespace dialgym::host
