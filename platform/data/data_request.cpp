#include "data_request.hpp"

#include <cstdio>
#include <list>
#include <stdexcept>
#include <string_view>

#include <dialgym/error.hpp>

#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/options.hpp"
#include "platform/runtime/support/backup_file.hpp"
#include "platform/runtime/support/checksum.hpp"
#include "platform/runtime/support/files.hpp"
#include "platform/runtime/support/text.hpp"

struct dg_data_session {
  std::list<dialgym::host::DirectoryLock> locks;
};

namespace dialgym::host {
namespace {

using detail::guarded;

void write_to_sink(dg_sink sink, std::string_view bytes) { sink.write(sink.context, bytes.data(), bytes.size()); }

std::string_view view_bytes(const void* bytes, std::size_t count) { return {static_cast<const char*>(bytes), count}; }

void list_all_tasks(dg_data_folders data, dg_task_list list) {
  for (const Plugin& plugin : open_registry().all(DG_PLUGIN_DOMAIN)) {
    plugin.call(plugin.functions<dg_domain_functions>().list_tasks, data, list);
  }
}

void validate_task(const char* plugin_id, const char* task_id, dg_data_folders data) {
  const Plugin plugin = open_registry().find(DG_PLUGIN_DOMAIN, plugin_id);
  const auto& functions = plugin.functions<dg_domain_functions>();
  const OptionValues options(plugin, {});
  const std::vector<dg_setting> settings = options.settings();
  dg_task* task = nullptr;
  plugin.call(functions.open_task, task_id, dg_settings{settings.size(), settings.data()}, data, &task);
  functions.close_task(task);
}

dg_data_host make_data_host(dg_data_session& session) {
  return {
      .size = sizeof(dg_data_host),
      .session = &session,
      .print_line =
          [](const char* text, dg_error* error) {
            return guarded(error, [&] {
              print_line("{}", text);
              std::fflush(stdout);  // Keeps the order of stdout and stderr in one log.
            });
          },
      .log_message = [](const char* text, dg_error* error) { return guarded(error, [&] { log_message("{}", text); }); },
      .suggest_name =
          [](const char* name, const char* const* candidates, std::size_t count, dg_sink suggestion, dg_error* error) {
            return guarded(error, [&] {
              write_to_sink(suggestion, suggest_name(name, std::vector<std::string>(candidates, candidates + count)));
            });
          },
      .read_file =
          [](const char* path, std::size_t max_size, dg_sink content, dg_error* error) {
            return guarded(error, [&] { write_to_sink(content, read_file(path, max_size)); });
          },
      .write_file =
          [](const char* path, const void* bytes, std::size_t count, dg_error* error) {
            return guarded(error, [&] { write_atomically(path, view_bytes(bytes, count)); });
          },
      .backup_file =
          [](const char* path, dg_sink backup_path, dg_error* error) {
            return guarded(error, [&] { write_to_sink(backup_path, backup_file(path)); });
          },
      .compute_sha256 =
          [](const void* bytes, std::size_t count, dg_sink digest, dg_error* error) {
            return guarded(error, [&] { write_to_sink(digest, compute_sha256(view_bytes(bytes, count))); });
          },
      .compute_file_sha256 =
          [](const char* path, dg_sink digest, dg_error* error) {
            return guarded(error, [&] { write_to_sink(digest, compute_file_sha256(path)); });
          },
      .lock_directory = [](dg_data_session* owner, const char* path,
                           dg_error* error) { return guarded(error, [&] { owner->locks.emplace_back(path); }); },
      .list_tasks = [](dg_data_folders data, dg_task_list list,
                       dg_error* error) { return guarded(error, [&] { list_all_tasks(data, list); }); },
      .validate_task = [](const char* plugin_id, const char* task_id, dg_data_folders data,
                          dg_error* error) { return guarded(error, [&] { validate_task(plugin_id, task_id, data); }); },
  };
}

}  // namespace

void call_data_function(DataFunction function, const DataRequest& request) {
  dg_data_session session;
  const dg_data_host host = make_data_host(session);
  std::vector<const char*> directories;
  directories.reserve(request.search_directories.size());
  for (const std::filesystem::path& directory : request.search_directories) directories.push_back(directory.c_str());
  const dg_data_request abi_request{.size = sizeof(dg_data_request),
                                    .host = &host,
                                    .search_directories = {directories.size(), directories.data()},
                                    .output_directory = request.output_directory.c_str(),
                                    .mirror_url = request.mirror_url.c_str(),
                                    .argument_count = request.arguments.size(),
                                    .arguments = request.arguments.data(),
                                    .is_named = request.is_named};
  dg_error error{};
  const dg_status status = function(&abi_request, &error);
  error.message[sizeof error.message - 1] = '\0';
  if (status == DG_BAD_INPUT) throw BadInput("{}", std::string_view(error.message));
  if (status != DG_OK) throw std::runtime_error(error.message);
}

}  // namespace dialgym::host
