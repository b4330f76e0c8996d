// libFuzzer's way into a target.
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "target.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)

// The last argument is the corpus's directory, or one input to try again.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  if (!is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& example : dialgym::fuzzing::examples()) {
    std::ofstream(corpus / ("example-" + std::to_string(++number)), std::ios::binary) << example;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  dialgym::fuzzing::accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
