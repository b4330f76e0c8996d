// `dialgym data get multiwoz`, `import multiwoz` and `verify multiwoz`.
#include <algorithm>
#include <iterator>

#include "data/remote_files.hpp"
#include "multiwoz/data/upstream.hpp"
#include "multiwoz/data_file.hpp"

namespace dialgym::multiwoz {
namespace {

namespace fs = std::filesystem;
using data::FileState;
using data::Request;

constexpr data::RemoteFile upstream_files[]{
    {"data/multiwoz/db/attraction_db.json", "ac2486936c373917fd9ed1aa46d0e63f7dc6fae4667c80e62b643ac6051e9848"},
    {"data/multiwoz/db/hospital_db.json", "6b1c867e54fa1ca92b58036945819168ec4ac981da28a09d9dec0ed9d6185937"},
    {"data/multiwoz/db/hotel_db.json", "972bbd65beada7c64f0b87322c694fd9173b46cf8e61ca3bbe951717ac1d1662"},
    {"data/multiwoz/db/police_db.json", "5282b151240e9e31682172c806722ee117da9e7a9fe701b00b77b98ae118bf6f"},
    {"data/multiwoz/db/restaurant_db.json", "7864b4e36027af0907d6afe9ed962fecd6c6966cd626b8ae9341708a04ea201a"},
    {"data/multiwoz/db/taxi_db.json", "4305d9410d8674313ea1e227c3f9bfa5f15ff0bb2a4976d9ab8d656aa558ee23"},
    {"data/multiwoz/db/train_db.json", "4818e735bae20690f6d0d06bb2ae8eec1981c0b680258a970dc01c9073f3fec9"},
    {"data/multiwoz/goal/new_goal_model.pkl", "ae8c398bcff6864a2d28c93e30a9cb17a84b6f4ef9f4c9dd101d1fd89e170fa2"},
    {"data/multiwoz/value_dict.json", "3f9dec7c4f249c515f7843980b0ca1849b03188f1a0368d4d707f682e45e8557"},
    {"data/unified_datasets/multiwoz21/data.zip", "aeb9bbe5269af2e84fd6a56860c50cc1c856ef43d70e1daa5b4bed38f7b37bba"},
};

constexpr std::string_view upstream_commit = "49503995689a6e80c5f09e83162a6f6c2c2ac8fb";
constexpr std::string_view mirror_urls[]{
    "https://raw.githubusercontent.com/ConvLab/ConvLab-3/49503995689a6e80c5f09e83162a6f6c2c2ac8fb"};
constexpr data::Manifest manifest{"convlab3", upstream_files, mirror_urls, 16 * data::megabyte};

// `tree` is the root of ConvLab-3's tree, or its directory `data`.
std::string read_verified_file(const data::Host& host, const fs::path& tree, std::string_view name) {
  const fs::path path = is_directory(tree / "unified_datasets") ? tree / name.substr(name.find('/') + 1) : tree / name;
  const std::string remedy = format_text(
      "it must be from ConvLab-3 at commit {}, which `dialgym data get multiwoz` downloads", upstream_commit);
  if (!is_regular_file(path)) throw BadInput("{} is missing; {}", path.string(), remedy);
  std::string bytes = host.read_file(path, manifest.max_file_size);
  if (name.ends_with(".json")) normalize_text_file(bytes);
  const std::string_view expected = std::ranges::find(upstream_files, name, &data::RemoteFile::name)->sha256;
  if (const std::string sha256 = host.compute_sha256(bytes); sha256 != expected) {
    throw BadInput("{} has the SHA-256 {}, expected {}; {}", path.string(), sha256, expected, remedy);
  }
  return bytes;
}

void import_tree(const Request& request, const fs::path& tree) {
  const data::Host& host = request.host;
  const std::string text =
      derive_data_file([&](std::string_view name) { return read_verified_file(host, tree, name); });
  const fs::path path = request.output_directory / data_file_path;
  host.lock_directory(path.parent_path());
  host.write_file(path, text);
  host.print_line(format_text(
      "MultiWOZ is in {}. To try it:\n\n    dialgym run --task multiwoz/convlab3 --policy handcrafted", path.string()));
}

void download_multiwoz(const Request& request) {
  const fs::path tree = request.output_directory / manifest.subdirectory;
  request.host.log_message(format_text("ConvLab-3's files are in {} ({} files downloaded)", tree.string(),
                                       download_files(request, manifest)));
  import_tree(request, tree);
}

void import_multiwoz(const Request& request) { import_tree(request, request.get_value("directory")); }

void verify_multiwoz(const Request& request) {
  const std::optional<fs::path> path = request.find_file(data_file_path);
  FileState state = FileState::missing;
  if (path) {
    std::string text = request.host.read_file(*path, max_data_file_size);
    normalize_text_file(text);
    state = is_data_intact(text) ? FileState::ok : FileState::changed;
  }
  print_file_state(request.host, state, path.value_or(data_file_path));
  // It is optional, unless the user names it.
  if (state == FileState::changed || (state == FileState::missing && request.is_named)) {
    throw BadInput("{} is missing or changed; {}", path.value_or(data_file_path).string(), data_commands);
  }
}

constexpr dg_data_parameter parameters[]{
    {"directory", DG_DATA_PARAMETER_POSITIONAL, "DIRECTORY", "A copy of ConvLab-3's tree"}};

constexpr dg_data_set data_set{.size = sizeof(dg_data_set),
                               .id = "multiwoz",
                               .download = data::handle_request<download_multiwoz>,
                               .verify = data::handle_request<verify_multiwoz>,
                               .import_files = data::handle_request<import_multiwoz>,
                               .import_help = "MultiWOZ 2.1, for the multiwoz tasks",
                               .parameter_count = std::size(parameters),
                               .parameters = parameters};

constexpr const dg_data_set* data_sets[]{&data_set};
constexpr dg_data_library library{sizeof(dg_data_library), DG_ABI_VERSION, std::size(data_sets), data_sets};

}  // namespace
}  // namespace dialgym::multiwoz

const dg_data_library* dialgym_data_entry() { return &dialgym::multiwoz::library; }
