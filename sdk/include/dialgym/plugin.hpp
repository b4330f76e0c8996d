// Describing and exporting plugins.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "abi/plugin.h"
#include "abi/setup.h"
#include "database.hpp"
#include "detail/spec_abi.hpp"
#include "options.hpp"

namespace dialgym {

struct About {
  std::string id;
  std::string version;  // Raise it whenever results change.
  std::string summary;
  std::vector<Option> options{};
  std::vector<Preset> presets{};
  std::uint64_t requirements = 0;  // DG_NEEDS_CLEAN_TARGET and the like.
  std::string default_encoder{};   // For a policy.
};

// What the constructor of an encoder or a policy gets. Copy what you keep.
struct Setup {
  std::string plugin_id;
  Settings settings;
  TaskSpec task;
  Layout input;  // The observation for an encoder, the features for a policy.
  std::uint64_t seed;
  TaskDatabase database{};  // For a policy with DG_CHOOSES_ACTS.
};

// What encoder<T>(), policy<T>() and domain<T>() return, for DIALGYM_EXPORT.
struct Plugin {
  dg_plugin_kind kind;
  About about;
  const void* functions;
  std::vector<dg_extension> extensions{};
};

namespace detail {

inline Setup from_abi(const dg_setup& setup) {
  return {setup.plugin_id,
          Settings(setup.settings),
          from_abi(*setup.task),
          from_abi(*setup.input),
          setup.seed,
          TaskDatabase(read_sized(setup).database)};
}

class AbiLibrary : Pinned {
 public:
  explicit AbiLibrary(std::vector<Plugin> plugins) : plugins_(std::move(plugins)), options_(plugins_.size()) {
    descriptors_.reserve(plugins_.size());
    for (const auto& [kind, about, functions, extensions] : plugins_) {
      std::vector<dg_option>& options = options_[descriptors_.size()];
      for (const Option& option : about.options) {
        options.push_back({option.name.c_str(), option.help.c_str(), option.type, option.default_value.c_str(),
                           option.minimum, option.maximum, option.choices.c_str()});
      }
      descriptors_.push_back({sizeof(dg_plugin), kind, about.id.c_str(), about.version.c_str(), about.summary.c_str(),
                              about.requirements, about.default_encoder.c_str(), options.size(), options.data(),
                              about.presets.size(), about.presets.data(), functions, extensions.size(),
                              extensions.data()});
      pointers_.push_back(&descriptors_.back());
    }
    view_ = {sizeof view_, DG_ABI_VERSION, pointers_.size(), pointers_.data()};
  }

  const dg_library* get() const { return &view_; }

 private:
  std::vector<Plugin> plugins_;
  std::vector<std::vector<dg_option>> options_;
  std::vector<dg_plugin> descriptors_;
  std::vector<const dg_plugin*> pointers_;
  dg_library view_{};
};

}  // namespace detail
}  // namespace dialgym

// Once in a library, outside any namespace: DIALGYM_EXPORT(dialgym::encoder<Mine>({"mine", "1", "What it does."}))
#define DIALGYM_EXPORT(...)                                                                            \
  extern "C" const dg_library* dialgym_entry() {                                                       \
    static const ::dialgym::detail::AbiLibrary library(::std::vector<::dialgym::Plugin>{__VA_ARGS__}); \
    return library.get();                                                                              \
  }
