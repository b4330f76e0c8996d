// The fixture of tests against reference data recorded from PyDial.
#pragma once

#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <sstream>
#include <vector>

#include <gtest/gtest.h>
#include <zlib.h>
#include <dialgym/format.hpp>
#include <nlohmann/json.hpp>

#include "test_environment.hpp"

namespace dialgym::slot_filling {

using Json = nlohmann::json;

class ReferenceTest : public testing::Test {
 protected:
  void SetUp() override {
    const char* const path = std::getenv("DIALGYM_REFERENCE");
    if (path == nullptr || get_data_directories().empty()) GTEST_SKIP() << "needs DIALGYM_DATA and DIALGYM_REFERENCE";
    directory = path;
  }

  // The JSON values of a file, which may be compressed.
  static std::vector<Json> read(const std::filesystem::path& path) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
    std::stringstream text;
    std::array<char, 65536> buffer{};
    for (int count = 0; (count = gzread(file.get(), buffer.data(), buffer.size())) > 0;) {
      text.write(buffer.data(), count);
    }
    std::vector<Json> values;
    while ((text >> std::ws).good()) text >> values.emplace_back();
    EXPECT_FALSE(values.empty()) << path;
    return values;
  }

  std::filesystem::path directory;
};

}  // namespace dialgym::slot_filling
