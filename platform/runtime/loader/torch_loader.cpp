#include "torch_loader.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>

#include <dialgym/format.hpp>

namespace dialgym::host {
namespace {

TorchLocator configured_torch_locator = nullptr;

// Empty if the library has no NAME.torch.
std::string read_required_torch_version(std::filesystem::path library) {
  std::string version;
  std::ifstream(library.replace_extension(".torch")) >> version;
  return version;
}

std::string describe_torch_failure(const std::filesystem::path& library, const std::string& cause) {
  return format_text("needs PyTorch {0}, {1}; install the extra dialgym[torch], or run `pip install 'torch=={0}.*'`",
                     read_required_torch_version(library), cause);
}

// Empty if there is none. `library` is SITE/dialgym/lib/dialgym/KIND/NAME.so.
std::filesystem::path find_torch_package(const std::filesystem::path& library) {
  if (configured_torch_locator != nullptr) return std::filesystem::path(configured_torch_locator()).parent_path();
  if (const char* file = std::getenv("DIALGYM_TORCH")) return std::filesystem::path(file).parent_path();
  return (library.parent_path() / "../../../../torch").lexically_normal();
}

// Empty if `package` is not PyTorch.
std::string read_torch_version(const std::filesystem::path& package) {
  std::ifstream stream(package / "version.py");
  for (std::string line; std::getline(stream, line);) {
    const std::size_t begin = line.find_first_of("'\"") + 1;
    if (line.starts_with("__version__")) return line.substr(begin, line.find_last_of("'\"") - begin);
  }
  return "";
}

}  // namespace

void set_torch_locator(TorchLocator locator) { configured_torch_locator = locator; }

TorchLookup find_torch(const std::filesystem::path& library) {
  const std::string required = read_required_torch_version(library);
  if (required.empty()) return {};
  const std::filesystem::path package = find_torch_package(library);
  const std::string version = package.empty() ? "" : read_torch_version(package);
  if (version.empty()) return {.failure = describe_torch_failure(library, "which is not installed")};
  if (!version.starts_with(required + '.')) {
    return {.failure =
                describe_torch_failure(library, format_text("but {} has version {}", package.string(), version))};
  }
  const std::filesystem::path file = package / "lib/libtorch.so";
  // In a conda environment it is a relative link, and its search path is relative to the link's target.
  return {is_symlink(file) && read_symlink(file).is_relative() ? weakly_canonical(file) : file};
}

std::string try_load_torch(const std::filesystem::path& library) {
  const TorchLookup torch = find_torch(library);
  // libtorch loads libtorch_cuda too. That cannot wait for device=cuda: LibTorch caches the absence of CUDA at its
  // first use, which would also disable it for a later `import torch`.
  if (!torch.file.empty() && dlopen(torch.file.c_str(), RTLD_LAZY | RTLD_NODELETE) == nullptr) {
    return describe_torch_failure(library, format_text("which cannot be loaded: {}", dlerror()));
  }
  return torch.failure;
}

}  // namespace dialgym::host
