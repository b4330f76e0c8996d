#include "slurm_files.hpp"

#include <fstream>

#include <boost/algorithm/string/replace.hpp>

#include <dialgym/format.hpp>

#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/files.hpp"

namespace dialgym::host::slurm {
namespace {

std::string quote_for_shell(std::string_view word) {
  return '\'' + boost::replace_all_copy(std::string(word), "'", R"('\'')") + '\'';
}

// In Slurm's filename patterns, any backslash turns off the replacement of % symbols.
std::string escape_filename_pattern(const std::string& path) {
  return path.contains('\\') ? boost::replace_all_copy(path, "\\", "\\\\") : boost::replace_all_copy(path, "%", "%%");
}

}  // namespace

void StateFiles::write_script(std::span<const Job> jobs, bool is_array) const {
  std::string script = "#!/bin/sh\n";
  for (const std::string_view variable : single_thread_variables) script += format_text("export {}\n", variable);
  script += is_array ? "case $SLURM_ARRAY_TASK_ID in\n" : "case 0 in\n";
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    script += format_text("{}) exec", index);
    for (const std::string& word : jobs[index].command) script += ' ' + quote_for_shell(word);
    script += format_text(" >/dev/null 2>>{} ;;\n", quote_for_shell(jobs[index].log.string()));
  }
  write_atomically(get_script_path(), script + "esac\n");
}

std::string StateFiles::link_logs(std::span<const Job> jobs, std::size_t first_job, bool is_array) const {
  const std::filesystem::path link_directory = get_directory() / std::to_string(first_job);
  ensure_directory(link_directory);
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    ensure_directory(jobs[index].log.parent_path());
    std::filesystem::remove(jobs[index].log);
    // On a file system without links, Slurm creates a regular file.
    std::error_code ignored;
    create_symlink(jobs[index].log, link_directory / std::to_string(index), ignored);
  }
  return format_text("{}/{}", escape_filename_pattern(link_directory), is_array ? "%a" : "0");
}

std::set<std::string> StateFiles::read_clusters() const {
  std::set<std::string> clusters;
  std::ifstream file(get_directory() / "clusters");
  for (std::string line; std::getline(file, line);) clusters.insert(line);
  return clusters;
}

void StateFiles::add_clusters(const std::string& value) const {
  std::set<std::string> clusters = read_clusters();
  if (!clusters.insert(value).second) return;
  std::string text;
  for (const std::string& line : clusters) text += line + '\n';
  ensure_directory(get_directory());
  write_atomically(get_directory() / "clusters", text);
}

void StateFiles::remove_all() const {
  std::filesystem::remove(get_script_path());
  std::filesystem::remove_all(get_directory());
}

}  // namespace dialgym::host::slurm
