#include "data_directory.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "multiwoz/data/upstream.hpp"
#include "multiwoz/data_file.hpp"

namespace dialgym::multiwoz {
namespace {

namespace fs = std::filesystem;

struct ImportedData {
  explicit ImportedData(const fs::path& tree) {
    const std::string text = derive_data_file([&](std::string_view name) {
      std::ostringstream content;
      if (!(content << std::ifstream(tree / name, std::ios::binary).rdbuf())) {
        throw std::runtime_error("cannot read " + (tree / name).string());
      }
      return std::move(content).str();
    });
    std::string pattern = fs::temp_directory_path() / "dialgym-multiwoz-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
    directory = pattern;
    create_directories((directory / data_file_path).parent_path());
    std::ofstream(directory / data_file_path, std::ios::binary) << text;
  }
  ImportedData(const ImportedData&) = delete;
  ~ImportedData() { remove_all(directory); }

  fs::path directory;
};

}  // namespace

std::optional<fs::path> get_data_directory() {
  const char* const variable = std::getenv("DIALGYM_DATA");
  // The variable may list several directories.
  std::istringstream directories(variable == nullptr ? "" : variable);
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (!is_directory(fs::path(directory) / "convlab3")) continue;
    static const ImportedData data(fs::path(directory) / "convlab3");
    return data.directory;
  }
  return std::nullopt;
}

}  // namespace dialgym::multiwoz
