// The plugins of a library, known without loading it. The build embeds a manifest in each library that links LibTorch,
// which takes 0.3 s to load; see plugins/common/manifest.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "plugin.hpp"

namespace dialgym::host {

struct PluginSummary {
  dg_plugin_kind kind;
  std::string id, summary;
  std::filesystem::path library;  // Canonical.
};

// Empty if the file has no manifest, or is no ELF file.
std::vector<PluginSummary> read_manifest(const std::filesystem::path& library);

std::vector<PluginSummary> summarize_plugins(const std::vector<Plugin>& plugins);

}  // namespace dialgym::host
