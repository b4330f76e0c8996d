#include "plugin.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstddef>
#include <stdexcept>

#include <dialgym/detail/spec_abi.hpp>
#include <dialgym/error.hpp>

#include "plugin_files.hpp"

namespace dialgym::host {
namespace {

// The size of dg_plugin in its first release.
constexpr std::size_t min_descriptor_size = offsetof(dg_plugin, extensions) + sizeof(void*);

void require(bool condition, const char* correction) {
  if (!condition) throw std::invalid_argument(correction);
}

dg_plugin read_descriptor(const dg_plugin* source) {
  require(source != nullptr && source->size >= min_descriptor_size, "set each dg_plugin's `size` to sizeof(dg_plugin)");
  const dg_plugin descriptor = detail::read_sized(*source);
  require(descriptor.kind >= DG_PLUGIN_DOMAIN && descriptor.kind <= DG_PLUGIN_POLICY, "a plugin's `kind` is unknown");
  require(is_identifier(descriptor.id), "a plugin's `id` must be letters, digits, '-' and '_'");
  require(descriptor.version != nullptr && descriptor.summary != nullptr, "a plugin needs a `version` and a `summary`");
  for (const dg_option& option : std::span(descriptor.options, descriptor.option_count)) {
    require(is_identifier(option.name) && option.help != nullptr && option.default_value != nullptr &&
                option.type >= DG_OPTION_FLAG && option.type <= DG_OPTION_FILE,
            "each option needs a name, a type, help and a default");
  }
  for (const dg_preset& preset : std::span(descriptor.presets, descriptor.preset_count)) {
    require(is_identifier(preset.name) && preset.help != nullptr && preset.settings != nullptr,
            "each preset needs a name, help and settings");
  }
  return descriptor;
}

}  // namespace

std::string_view get_kind_name(dg_plugin_kind kind) {
  constexpr std::array<std::string_view, 3> names{"domain", "encoder", "policy"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_identifier(const char* text) {
  return text != nullptr && *text != '\0' && std::ranges::all_of(std::string_view(text), [](unsigned char character) {
           return std::isalnum(character) != 0 || character == '-' || character == '_';
         });
}

Plugin::Plugin(const dg_plugin* descriptor, std::filesystem::path library, SearchPaths search_paths,
               std::optional<ScriptOrigin> script) {
  const dg_plugin copy = read_descriptor(descriptor);
  std::optional<FunctionTable> functions = copy_function_table(copy.functions, get_table_layout(copy.kind));
  if (!functions) throw std::invalid_argument("set `size` and every function in `functions`");
  ExtensionSet extensions;
  extensions.add({copy.extensions, copy.extension_count}, false);
  state_ = std::make_shared<State>(copy, *std::move(functions), std::move(extensions), std::move(library),
                                   std::move(search_paths), format_text("the {} {}", get_kind_name(copy.kind), copy.id),
                                   std::move(script));
}

bool Plugin::is_builtin() const { return is_builtin_library(library(), search_paths()); }

std::string Plugin::default_encoder() const {
  const char* encoder = descriptor().default_encoder;
  return encoder == nullptr || *encoder == '\0' ? "identity" : encoder;
}

void Plugin::throw_call_error(dg_status status, dg_error& error) const {
  error.message[sizeof error.message - 1] = '\0';
  const std::string_view message = error.message[0] == '\0' ? "it gave no reason" : error.message;
  if (status == DG_BAD_INPUT) throw BadInput("{}: {}", id(), message);
  throw_contract_error(format_text("failed: {}", message));
}

void Plugin::throw_contract_error(std::string_view violation) const {
  throw std::runtime_error(format_text("{} {}", title(), violation));
}

void Plugin::require_finite(std::span<const float> values, std::string_view description) const {
  // This runs at every step. A product with 0 is NaN unless the value is finite, and independent sums are vectorised.
  constexpr std::size_t block_size = 32;
  float total = 0;
  if (values.size() < block_size) {
    for (const float value : values) total += value * 0;
  } else {
    std::array<float, block_size> sums{};
    const auto add_block = [&](const float* block) {
      for (std::size_t index = 0; index < block_size; ++index) sums[index] += block[index] * 0;
    };
    for (std::size_t begin = 0; begin + block_size < values.size(); begin += block_size) add_block(&values[begin]);
    add_block(values.last(block_size).data());
    std::uint32_t bits = 0;  // Every sum is +0 or NaN.
    for (const float sum : sums) bits |= std::bit_cast<std::uint32_t>(sum);
    total = std::bit_cast<float>(bits);
  }
  if (total != 0) throw_contract_error(format_text("gave NaN or infinity in {}", description));
}

}  // namespace dialgym::host
