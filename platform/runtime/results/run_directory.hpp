// The output directory of one run: run.json, checkpoint.bin, and result.json or validation.json.
#pragma once

#include <filesystem>
#include <optional>

#include "checkpoint.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/files.hpp"
#include "result.hpp"

namespace dialgym::host {

// The file of a run that was scored on `split`.
constexpr std::string_view get_result_name(Split split) {
  return split == Split::test ? result_name : "validation.json";
}

bool is_run_file_name(std::string_view name);

// Creates the directory, and locks it for its own lifetime.
class RunDirectory {
 public:
  RunDirectory(const std::filesystem::path& path, RunIdentity identity);

  // Writes run.json. Throws BadInput if the directory holds a run, unless `resume` is set and it is the same run.
  void claim(bool resume) const;

  // Empty if there is no such file.
  std::optional<RunResult> load_result() const;
  std::optional<Checkpoint> load_checkpoint() const;

  void save_checkpoint(Checkpoint checkpoint) const;
  void save_result(const RunResult& result, Split split = Split::test) const;

 private:
  bool contains(std::string_view name) const { return exists(path_ / name); }
  mode_t get_file_permissions() const;
  void require_same_run(const RunIdentity& saved) const;

  std::filesystem::path path_;
  RunIdentity identity_;
  DirectoryLock lock_;
};

}  // namespace dialgym::host
