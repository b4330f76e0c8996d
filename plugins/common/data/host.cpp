#include "host.hpp"

#include <array>
#include <stdexcept>
#include <utility>

namespace dialgym::data {
namespace {

namespace fs = std::filesystem;

void call_host(auto* function, auto... arguments) {
  dg_error error{};
  const dg_status status = function(arguments..., &error);
  if (status == DG_BAD_INPUT) throw BadInput("{}", std::string_view(error.message));
  if (status != DG_OK) throw std::runtime_error(error.message);
}

// For a function whose last parameter before `error` is a sink.
std::string collect_output(auto* function, auto... arguments) {
  std::string output;
  const dg_sink sink{&output, [](void* context, const void* bytes, std::size_t count) {
                       static_cast<std::string*>(context)->append(static_cast<const char*>(bytes), count);
                     }};
  call_host(function, arguments..., sink);
  return output;
}

}  // namespace

void Host::print_line(const std::string& text) const { call_host(abi_->print_line, text.c_str()); }

void Host::log_message(const std::string& text) const { call_host(abi_->log_message, text.c_str()); }

std::string Host::suggest_name(const std::string& name, std::span<const std::string> candidates) const {
  std::vector<const char*> pointers;
  for (const std::string& candidate : candidates) pointers.push_back(candidate.c_str());
  return collect_output(abi_->suggest_name, name.c_str(), pointers.data(), pointers.size());
}

std::string Host::read_file(const fs::path& path, std::size_t max_size) const {
  return collect_output(abi_->read_file, path.c_str(), max_size);
}

void Host::write_file(const fs::path& path, std::string_view bytes) const {
  call_host(abi_->write_file, path.c_str(), bytes.data(), bytes.size());
}

std::string Host::backup_file(const fs::path& path) const { return collect_output(abi_->backup_file, path.c_str()); }

std::string Host::compute_sha256(std::string_view bytes) const {
  return collect_output(abi_->compute_sha256, bytes.data(), bytes.size());
}

std::string Host::compute_file_sha256(const fs::path& path) const {
  return collect_output(abi_->compute_file_sha256, path.c_str());
}

void Host::lock_directory(const fs::path& path) const { call_host(abi_->lock_directory, abi_->session, path.c_str()); }

std::vector<std::string> Host::list_plugin_tasks() const {
  std::vector<std::string> ids;
  const dg_task_list list{&ids, [](void* context, const char* id, const char* /*summary*/, bool /*available*/) {
                            static_cast<std::vector<std::string>*>(context)->emplace_back(id);
                          }};
  call_host(abi_->list_tasks, dg_data_folders{}, list);
  return ids;
}

void Host::validate_task(const std::string& plugin_id, const std::string& task_id,
                         const fs::path& data_directory) const {
  const char* const path = data_directory.c_str();
  call_host(abi_->validate_task, plugin_id.c_str(), task_id.c_str(), dg_data_folders{1, &path});
}

Request::Request(const dg_data_request& abi)
    : host(*abi.host),
      search_directories(abi.search_directories.paths, abi.search_directories.paths + abi.search_directories.count),
      output_directory(abi.output_directory),
      mirror_url(abi.mirror_url),
      arguments(abi.arguments, abi.argument_count),
      is_named(abi.is_named) {}

std::vector<std::string> Request::get_values(std::string_view parameter) const {
  std::vector<std::string> values;
  for (const dg_data_argument& argument : arguments) {
    if (argument.name == parameter) values.emplace_back(argument.value);
  }
  return values;
}

std::string Request::get_value(std::string_view parameter, std::string_view default_value) const {
  const std::vector<std::string> values = get_values(parameter);
  return values.empty() ? std::string(default_value) : values.back();
}

std::optional<fs::path> Request::find_file(const fs::path& relative_path) const {
  for (const fs::path& directory : search_directories) {
    if (exists(directory / relative_path)) return directory / relative_path;
  }
  return std::nullopt;
}

void print_file_state(const Host& host, FileState state, const fs::path& path) {
  constexpr std::array names{"ok", "changed", "missing"};
  host.print_line(format_text("{:8} {}", names.at(std::to_underlying(state)), path.string()));
}

}  // namespace dialgym::data
