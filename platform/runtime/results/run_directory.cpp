#include "run_directory.hpp"

#include <utility>

#include <dialgym/error.hpp>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "result_json.hpp"

namespace dialgym::host {

namespace fs = std::filesystem;

bool is_run_file_name(std::string_view name) {
  return name == identity_name || name == result_name || name == get_result_name(Split::validation) ||
         name == checkpoint_name;
}

RunDirectory::RunDirectory(const fs::path& path, RunIdentity identity)
    : path_(path), identity_(std::move(identity)), lock_(path) {}

mode_t RunDirectory::get_file_permissions() const {
  const bool has_secret_encoder_seed = identity_.saved_encoder && may_be_secret(identity_.saved_encoder->seed);
  return may_be_secret(identity_.config.seed) || has_secret_encoder_seed ? 0600 : 0666;
}

void RunDirectory::claim(bool resume) const {
  if (resume && contains(identity_name)) {
    require_same_run(read_identity(path_ / identity_name));
  } else if (contains(identity_name) || contains(result_name) || contains(checkpoint_name)) {
    throw BadInput("{} already holds a run; give another --out{}", path_.string(),
                   contains(identity_name) ? ", or --resume to continue it" : "");
  } else {
    AtomicFileWriter(path_ / identity_name, dump_identity(identity_, true) + '\n', get_file_permissions()).commit();
  }
  // The temporary files of a process that was killed.
  for (const fs::path& file : fs::directory_iterator(path_)) {
    if (file.extension() == ".part" && is_run_file_name(file.stem().stem().string())) fs::remove(file);
  }
}

void RunDirectory::require_same_run(const RunIdentity& saved) const {
  RunIdentity upgraded = saved;
  // A built-in encoder or policy reads the saved states of its earlier versions, and rejects a later format.
  for (const auto member : {&RunIdentity::encoder, &RunIdentity::policy}) {
    const std::optional<PluginIdentity>& current = identity_.*member;
    std::optional<PluginIdentity>& earlier = upgraded.*member;
    if (earlier && current && current->is_builtin) earlier->version = current->version;
  }
  if (const auto conflict = find_resume_conflict(upgraded, identity_)) {
    throw BadInput("cannot resume {}: {}; give another --out", path_.string(), *conflict);
  }
}

std::optional<RunResult> RunDirectory::load_result() const {
  if (!contains(result_name)) return std::nullopt;
  RunResult result = read_result(path_ / result_name);
  // An older result does not list them, and its summary must.
  if (identity_.changed_options != OptionList{}) result.identity.changed_options = identity_.changed_options;
  return result;
}

std::optional<Checkpoint> RunDirectory::load_checkpoint() const {
  if (!contains(checkpoint_name)) return std::nullopt;
  Checkpoint checkpoint = read_checkpoint(path_);
  require_same_run(parse_identity_text(checkpoint.identity, (path_ / checkpoint_name).string()));
  return checkpoint;
}

void RunDirectory::save_checkpoint(Checkpoint checkpoint) const {
  checkpoint.identity = dump_identity(identity_);
  write_checkpoint(path_, checkpoint, get_file_permissions());
}

void RunDirectory::save_result(const RunResult& result, Split split) const {
  AtomicFileWriter(path_ / get_result_name(split), dump_result(result, split) + '\n', get_file_permissions()).commit();
}

}  // namespace dialgym::host
