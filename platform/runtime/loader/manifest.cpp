#include "manifest.hpp"

#include <elf.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include <dialgym/numbers.hpp>

namespace dialgym::host {
namespace {

// Empty if the range is not within the file, or is larger than any manifest or section table.
std::string read_byte_range(std::ifstream& file, std::uint64_t offset, std::uint64_t size) {
  constexpr std::uint64_t max_size = 1 << 20;
  std::string bytes(size > max_size ? 0 : size, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return file ? bytes : "";
}

std::string read_elf_section(const std::filesystem::path& path, std::string_view name) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  const std::string table = read_byte_range(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  std::vector<Elf64_Shdr> sections(table.size() / sizeof(Elf64_Shdr));
  if (header.e_shstrndx >= sections.size()) return "";
  std::memcpy(sections.data(), table.data(), table.size());
  const Elf64_Shdr& name_section = sections[header.e_shstrndx];
  const std::string names = read_byte_range(file, name_section.sh_offset, name_section.sh_size);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_name < names.size() && name == &names[section.sh_name]) {
      return read_byte_range(file, section.sh_offset, section.sh_size);
    }
  }
  return "";
}

}  // namespace

std::vector<PluginSummary> read_manifest(const std::filesystem::path& library) {
  std::istringstream manifest(read_elf_section(library, ".dialgym.manifest"));
  const auto read_field = [&](std::string& field) { return static_cast<bool>(std::getline(manifest, field, '\0')); };
  std::vector<PluginSummary> summaries;
  for (std::string kind_text, id, summary; read_field(kind_text) && read_field(id) && read_field(summary);) {
    const dg_plugin_kind kind = parse_number<dg_plugin_kind>(kind_text).value_or(DG_PLUGIN_DOMAIN);
    if (kind != DG_PLUGIN_ENCODER && kind != DG_PLUGIN_POLICY) return {};
    summaries.emplace_back(kind, id, summary, canonical(library));
  }
  return summaries;
}

std::vector<PluginSummary> summarize_plugins(const std::vector<Plugin>& plugins) {
  std::vector<PluginSummary> summaries;
  summaries.reserve(plugins.size());
  for (const Plugin& plugin : plugins) {
    summaries.emplace_back(plugin.descriptor().kind, plugin.id(), plugin.descriptor().summary, plugin.library());
  }
  return summaries;
}

}  // namespace dialgym::host
