// The options shared by all plugins that use LibTorch.
#pragma once

#include <string>
#include <vector>

#include <dialgym/options.hpp>

namespace dialgym::nn {

struct BackendOptions {
  std::string device = "cpu";
  std::string precision = "float32";
  int threads = 1;

  static std::vector<Option> schema() {
    return {
        Option::choice("device", "cpu", "cpu|cuda", "Where the networks train."),
        Option::choice("precision", "auto", "auto|float32|bfloat16",
                       "The precision of matrix products in training; auto is bfloat16 for large ones, if the "
                       "processor supports it."),
        Option::integer("threads", 1, 1, 256, "LibTorch's threads in training. Results depend on the count."),
    };
  }

  static BackendOptions read(const Settings& settings) {
    return {settings.text("device"), settings.text("precision"), static_cast<int>(settings.integer("threads"))};
  }
};

}  // namespace dialgym::nn
