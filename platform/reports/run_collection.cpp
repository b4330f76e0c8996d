#include "run_collection.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>

#include <dialgym/error.hpp>

#include "escaping.hpp"
#include "platform/runtime/results/result.hpp"
#include "platform/runtime/support/files.hpp"
#include "platform/runtime/support/parallel.hpp"
#include "platform/runtime/support/text.hpp"
#include "platform/suites/suite.hpp"
#include "run_reader.hpp"

namespace dialgym::host::reports {
namespace {

namespace fs = std::filesystem;

// Empty if `read` succeeds.
std::string catch_read_error(const auto& read) {
  try {
    read();
    return "";
  } catch (const BadInput& error) {
    return format_text("cannot be read: {}", error.what());
  }
}

void set_unfinished_status(RunRecord& run) {
  const fs::path failure_file = run.file.parent_path() / failure_name;
  if (fs::exists(failure_file)) {
    run.status = RunStatus::failed;
    run.failure_message = boost::trim_copy(read_file(failure_file, megabyte));
    std::ranges::replace(run.failure_message, '\n', ' ');
  } else {
    run.status = fs::exists(run.file) ? RunStatus::damaged : RunStatus::not_run;
  }
}

// Gives the suite's names to its finished runs, and adds the others.
void apply_manifest(const fs::path& manifest_file, std::map<fs::path, RunRecord>& runs) {
  for (RunRecord& expected : read_expected_runs(manifest_file)) {
    const auto found = runs.find(expected.file);
    if (found == runs.end()) {
      set_unfinished_status(expected);
      RunRecord& run = runs[expected.file];
      run = std::move(expected);
    } else if (RunRecord& run = found->second;
               run.conditions != expected.conditions || run.system != expected.system || run.seed != expected.seed) {
      run = std::move(expected);
      run.status = RunStatus::outdated;
    } else {
      run.encoder_name = expected.encoder_name;
      run.policy_name = expected.policy_name;
      run.is_named_by_suite = true;
    }
  }
}

}  // namespace

std::string RunCollection::get_display_path(const fs::path& directory) const {
  for (fs::path ancestor = directory;; ancestor = ancestor.parent_path()) {
    if (roots.contains(ancestor)) {
      return redact_secret_seeds(directory.lexically_relative(ancestor.parent_path()).native());
    }
    if (!ancestor.has_relative_path()) return "";
  }
}

std::vector<fs::path> find_files(std::span<const fs::path> paths) {
  std::set<fs::path> files;
  for (const fs::path& path : paths) {
    if (!fs::exists(path)) throw BadInput("{} does not exist", make_printable(path.native()));
    if (!fs::is_directory(path)) {
      files.insert(fs::canonical(path));
      continue;
    }
    for (fs::recursive_directory_iterator entry(fs::canonical(path)), end; entry != end; ++entry) {
      const std::string name = entry->path().filename();
      if (name.starts_with('.')) entry.disable_recursion_pending();
      if (name == result_name || name == manifest_name) files.insert(entry->path());
    }
  }
  return {files.begin(), files.end()};
}

RunCollection collect_runs(std::span<const fs::path> paths) {
  const std::vector<fs::path> files = find_files(paths);
  if (files.empty()) throw BadInput("there is no {} in {}", result_name, make_printable(paths.front().native()));
  const auto is_manifest = [&](std::size_t index) { return files[index].filename() == manifest_name; };
  std::vector<RunRecord> records(files.size());
  std::vector<std::string> errors(files.size());
  parallel_for(files.size(), 0, [&](std::size_t index) {
    if (!is_manifest(index)) errors[index] = catch_read_error([&] { records[index] = read_run(files[index]); });
  });

  std::map<fs::path, RunRecord> runs;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (!is_manifest(index) && errors[index].empty()) {
      runs.emplace_hint(runs.end(), files[index], std::move(records[index]));
    }
  }
  records = {};
  RunCollection collection;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (is_manifest(index)) errors[index] = catch_read_error([&] { apply_manifest(files[index], runs); });
    if (!errors[index].empty()) collection.omissions.emplace_back(files[index], errors[index]);
  }
  if (runs.empty()) throw BadInput("{} {}", make_printable(files.front().native()), make_printable(errors.front()));
  collection.runs.reserve(runs.size());
  for (auto& [file, run] : runs) collection.runs.push_back(std::move(run));
  for (const fs::path& path : paths) collection.roots.insert(fs::canonical(path));
  return collection;
}

std::string redact_secret_seeds(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  std::string redacted;
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_not_of(digits));
    const std::string_view token = number.empty() ? text.substr(0, text.find_first_of(digits)) : number;
    const bool is_secret = !number.empty() && may_be_secret(parse_number<std::uint64_t>(number).value_or(~0ULL));
    redacted += is_secret ? "(secret)" : token;
    text.remove_prefix(token.size());
  }
  return redacted;
}

}  // namespace dialgym::host::reports
