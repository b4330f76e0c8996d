// The wheel has no LibTorch: its plugins use that of the Python package torch, which is optional. Beside each such
// library is a file NAME.torch, with the minor version of PyTorch that it needs.
// For a library without that file, these functions do nothing.
#pragma once

#include <filesystem>
#include <string>

namespace dialgym::host {

// Returns the path of torch/__init__.py, or "" if there is none. The default is $DIALGYM_TORCH, which the wheel's
// command sets, or else the package beside dialgym's.
using TorchLocator = std::string (*)();
void set_torch_locator(TorchLocator locator);

struct TorchLookup {
  std::filesystem::path file{};  // libtorch.so. Empty after a failure, or if the library does not need it.
  std::string failure{};         // Why no suitable PyTorch was found, and what to install.
};

// Finds the LibTorch that `library` needs, and loads nothing.
TorchLookup find_torch(const std::filesystem::path& library);

// Loads it. Returns "", or else why it cannot and what to install.
std::string try_load_torch(const std::filesystem::path& library);

}  // namespace dialgym::host
