// Reads a domain's ontology from JSON.
#include <fstream>
#include <tuple>

#include <dialgym/error.hpp>
#include <nlohmann/json.hpp>

#include "slot_filling/domain_files.hpp"

namespace dialgym::slot_filling {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uintmax_t max_file_bytes = 16 << 20;
constexpr int max_depth = 16;
constexpr std::size_t max_nodes = 1000;

Json parse_ontology(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput("{}: cannot be read", path.string());
  if (std::filesystem::file_size(path) > max_file_bytes) {
    throw BadInput("{}: is over the limit of 16 MB", path.string());
  }
  std::size_t node_count = 0;
  // The limits are checked in a separate pass that discards values: with a callback, the parser is quadratic in a list
  // of objects.
  const auto check_limits = [&](int depth, Json::parse_event_t event, const Json& /*parsed*/) {
    if (event == Json::parse_event_t::value) return false;
    if (event == Json::parse_event_t::key || event == Json::parse_event_t::object_start) ++node_count;
    if (depth > max_depth || node_count > max_nodes) {
      throw BadInput("{}: is not an ontology: it has over {} keys and objects, or {} levels", path.string(), max_nodes,
                     max_depth);
    }
    return event != Json::parse_event_t::array_end;
  };
  try {
    std::ignore = Json::parse(file, check_limits);
    file.clear();
    return Json::parse(file.seekg(0));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw BadInput("{}: is truncated, or is not JSON in UTF-8:{:.300}", path.string(),
                   cause.substr(cause.find(']') + 1));
  }
}

Strings read_strings(const Json& list, std::string_view key, const DomainData& data) {
  if (!list.is_array()) throw BadInput("{}: '{}' must be a list, not {}", data.rules_source, key, list.type_name());
  Strings strings;
  for (const Json& element : list) {
    if (element.is_structured()) {
      throw BadInput("{}: '{}' must hold text, not {}", data.rules_source, key, element.type_name());
    }
    if (!element.is_null()) strings.push_back(element.is_string() ? element.get<std::string>() : element.dump());
  }
  return strings;
}

}  // namespace

void read_ontology(const std::filesystem::path& path, DomainData& data) {
  const Json ontology = parse_ontology(path);
  const auto has_key = [&](const char* key) { return ontology.contains(key) && !ontology.at(key).is_null(); };
  for (const char* key : {"informable", "system_requestable"}) {
    if (!has_key(key)) throw BadInput("{}: the key '{}' is missing", data.rules_source, key);
  }
  const auto read_flag = [&](const char* key, bool& flag) {
    if (!has_key(key)) return;
    const Json& value = ontology.at(key);
    if (!value.is_boolean()) {
      throw BadInput("{}: '{}' must be true or false, not {}", data.rules_source, key, value.type_name());
    }
    flag = value.get<bool>();
  };
  read_flag("public", data.is_public);
  read_flag("merge_rows", data.merges_rows);
  if (has_key("type")) {
    const Json& type = ontology.at("type");
    if (!type.is_string()) {
      throw BadInput("{}: 'type' must be text, such as \"hotel\", not {}", data.rules_source, type.type_name());
    }
    data.type = type.get<std::string>();
  }

  const Json& informable = ontology.at("informable");
  if (!informable.is_object()) {
    throw BadInput("{}: 'informable' must give each slot a list of values", data.rules_source);
  }
  for (const auto& [slot, values] : informable.items()) {
    data.informable.emplace_back(slot, read_strings(values, "informable." + slot, data));
  }
  const auto read_list = [&](const char* key, Strings& list) {
    if (has_key(key)) list = read_strings(ontology.at(key), key, data);
  };
  read_list("system_requestable", data.system_requestable);
  read_list("requestable", data.requestable);
  read_list("method", data.methods);
  read_list("discourseAct", data.discourse_acts);
}

}  // namespace dialgym::slot_filling
