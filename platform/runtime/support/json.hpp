#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace dialgym::host {

// Declared only; a source that uses one includes <nlohmann/json.hpp>.
using Json = nlohmann::ordered_json;

// Throws BadInput, beginning with `source`, if the text is not JSON or is nested more than 64 deep.
Json parse_json(std::string_view text, std::string_view source);
// Also throws past 256 MB.
Json read_json(const std::filesystem::path& path);
// On one line, or indented. Bytes that are not UTF-8, as in some paths, become U+FFFD.
std::string dump_json(const Json& json, bool indented = false);
void write_json(const std::filesystem::path& path, const Json& json);

}  // namespace dialgym::host
