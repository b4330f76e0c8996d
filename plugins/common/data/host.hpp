// The C++ side of abi/data.h, for the built-in data libraries.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/data.h>
#include <dialgym/error.hpp>

namespace dialgym::data {

inline constexpr std::size_t megabyte = 1 << 20;

// dg_data_host, with its errors as BadInput or std::runtime_error.
class Host {
 public:
  explicit Host(const dg_data_host& abi) : abi_(&abi) {}

  void print_line(const std::string& text) const;
  void log_message(const std::string& text) const;
  std::string suggest_name(const std::string& name, std::span<const std::string> candidates) const;

  std::string read_file(const std::filesystem::path& path, std::size_t max_size) const;
  void write_file(const std::filesystem::path& path, std::string_view bytes) const;
  std::string backup_file(const std::filesystem::path& path) const;
  std::string compute_sha256(std::string_view bytes) const;
  std::string compute_file_sha256(const std::filesystem::path& path) const;
  void lock_directory(const std::filesystem::path& path) const;

  // The ids of the tasks that plugins list when there is no data directory.
  std::vector<std::string> list_plugin_tasks() const;
  void validate_task(const std::string& plugin_id, const std::string& task_id,
                     const std::filesystem::path& data_directory) const;

 private:
  const dg_data_host* abi_;
};

// See dg_data_request.
struct Request {
  explicit Request(const dg_data_request& abi);

  std::vector<std::string> get_values(std::string_view parameter) const;
  std::string get_value(std::string_view parameter, std::string_view default_value = {}) const;
  // `relative_path` in the first search directory that has it.
  std::optional<std::filesystem::path> find_file(const std::filesystem::path& relative_path) const;

  Host host;
  std::vector<std::filesystem::path> search_directories;
  std::filesystem::path output_directory;
  std::string mirror_url;
  std::span<const dg_data_argument> arguments;
  bool is_named;
};

enum class FileState { ok, changed, missing };

// One line of `dialgym data verify`.
void print_file_state(const Host& host, FileState state, const std::filesystem::path& path);

// `Function` as a member of dg_data_set.
template <void (*Function)(const Request&)>
dg_status handle_request(const dg_data_request* request, dg_error* error) {
  return detail::guarded(error, [&] { Function(Request(*request)); });
}

}  // namespace dialgym::data
