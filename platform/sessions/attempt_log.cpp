#include "attempt_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ranges>
#include <system_error>

#include <nlohmann/json.hpp>

#include "episode_scheduler.hpp"
#include "platform/runtime/results/result.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/files.hpp"
#include "platform/runtime/support/json_errors.hpp"

namespace dialgym::host::sessions {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view log_name = "attempts.json";
constexpr std::string_view journal_name = "attempts.json.journal";
constexpr int log_format = 1;
constexpr int seed_bits = 53;  // Every JSON reader keeps these exact.
constexpr std::array<std::string_view, 3> status_names{"open", "finished", "abandoned"};

template <class Value>
Json to_nullable(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// Reads the members of one JSON object of `file`.
struct ObjectReader {
  bool has(const char* key) const { return object.contains(key) && !object.at(key).is_null(); }

  std::string get_string(const char* key) const { return object.at(key).get<std::string>(); }
  std::uint64_t get_integer(const char* key) const {
    const Json& value = object.at(key);
    if (value.is_number_unsigned()) return value.get<std::uint64_t>();
    throw BadInput("{} is damaged: {} is {:.50}, expected an integer from 0", file.string(), key, dump_json(value));
  }

  std::optional<std::string> find_string(const char* key) const {
    return has(key) ? std::optional(get_string(key)) : std::nullopt;
  }
  std::optional<std::uint64_t> find_integer(const char* key) const {
    return has(key) ? std::optional(get_integer(key)) : std::nullopt;
  }

  const Json& object;
  const fs::path& file;
};

AttemptRecord parse_record(const ObjectReader& reader) {
  const std::string status_name = reader.get_string("status");
  const auto* status = std::ranges::find(status_names, status_name);
  if (status == status_names.end()) {
    throw BadInput("{} is damaged: status is '{:.50}', expected open, finished or abandoned", reader.file.string(),
                   status_name);
  }
  AttemptRecord record{.agent = reader.get_string("agent"),
                       .task = reader.get_string("task"),
                       .number = reader.get_integer("attempt"),
                       .status = static_cast<AttemptStatus>(status - status_names.begin()),
                       .played_count = reader.find_integer("played"),
                       .seed = reader.get_integer("seed"),
                       .budget = reader.find_integer("budget"),
                       .client_key = reader.find_string("client"),
                       .start_time = reader.get_string("started"),
                       .directory_name = reader.get_string("folder"),
                       .dialogue_count = reader.find_integer("dialogues"),
                       .configuration_checksum = reader.find_string("configuration"),
                       .dialogues_checksum = reader.find_string("data")};
  if (record.status == AttemptStatus::open) {
    const bool has_result = fs::exists(reader.file.parent_path() / record.directory_name / result_name);
    record.status = has_result ? AttemptStatus::finished : AttemptStatus::abandoned;
  }
  if (record.status == AttemptStatus::finished && !record.dialogue_count) record.dialogue_count = record.played_count;
  return record;
}

Json serialize_record(const AttemptRecord& record) {
  Json json;
  json["agent"] = record.agent;
  json["task"] = record.task;
  json["attempt"] = record.number;
  json["status"] = status_names.at(std::to_underlying(record.status));
  json["played"] = to_nullable(record.played_count);
  json["seed"] = record.seed;
  json["budget"] = to_nullable(record.budget);
  json["client"] = to_nullable(record.client_key);
  json["started"] = record.start_time;
  json["folder"] = record.directory_name;
  json["dialogues"] = to_nullable(record.dialogue_count);
  json["configuration"] = to_nullable(record.configuration_checksum);
  json["data"] = to_nullable(record.dialogues_checksum);
  return json;
}

// A line is an attempt with its `index`. The log may hold it already, if a kill came before the journal's deletion.
void apply_journal(const fs::path& file, std::vector<AttemptRecord>& attempts) {
  const std::string text = read_file(file, 256 * megabyte);
  // What follows the last newline is a write that was interrupted, and so never acknowledged.
  for (const auto line : std::string_view(text).substr(0, text.rfind('\n') + 1) | std::views::split('\n')) {
    if (line.empty()) continue;
    const Json json = parse_json(std::string_view(line), file.string());
    const ObjectReader reader{json, file};
    const std::size_t index = reader.get_integer("index");
    if (index > attempts.size()) {
      throw BadInput("{} is damaged: index is {}, expected at most {}", file.string(), index, attempts.size());
    }
    if (index == attempts.size()) attempts.emplace_back();
    attempts[index] = parse_record(reader);
  }
}

void restrict_file(const fs::directory_entry& file) {
  constexpr fs::perms shared_access = fs::perms::group_all | fs::perms::others_all;
  if (!file.is_regular_file() || (file.status().permissions() & shared_access) == fs::perms::none) return;
  std::error_code error;
  fs::permissions(file, shared_access, fs::perm_options::remove, error);
  if (error) {
    throw BadInput("cannot make {} private, and it holds the test seed: {}", file.path().string(), error.message());
  }
}

}  // namespace

bool AttemptRecord::is_comparable_to(const AttemptRecord& other) const {
  const auto matches = [](const auto& first, const auto& second) { return !first || !second || first == second; };
  return agent == other.agent && task == other.task && seed == other.seed && budget == other.budget &&
         matches(dialogue_count, other.dialogue_count) && matches(configuration_checksum, other.configuration_checksum);
}

AttemptLog read_attempt_log(const fs::path& directory) {
  const fs::path file = directory / log_name;
  if (!fs::exists(file)) return {.seed = generate_secret_number() >> (64 - seed_bits)};
  const Json json = read_json(file);
  AttemptLog stored = translate_json_errors(file.string(), [&] {
    if (json.at("format") != log_format || !json.at("attempts").is_array()) {
      throw BadInput("{} is not a list of attempts of format {}; give another --out", file.string(), log_format);
    }
    const ObjectReader reader{json, file};
    AttemptLog log{.seed = reader.get_integer("seed"),
                   .dialogue_count = reader.find_integer("test").value_or(0),
                   .encoder = reader.find_string("encoder").value_or(""),
                   .max_attempts = reader.find_integer("max_attempts")};
    for (const Json& attempt : json.at("attempts")) log.attempts.push_back(parse_record({attempt, file}));
    return log;
  });
  if (const fs::path journal = directory / journal_name; fs::exists(journal)) {
    translate_json_errors(journal.string(), [&] { apply_journal(journal, stored.attempts); });
  }
  return stored;
}

void write_attempt_log(const fs::path& directory, const AttemptLog& log) {
  Json json;
  json["format"] = log_format;
  json["seed"] = log.seed;
  json["test"] = log.dialogue_count == 0 ? Json() : Json(log.dialogue_count);
  json["encoder"] = log.encoder.empty() ? Json() : Json(log.encoder);
  json["max_attempts"] = to_nullable(log.max_attempts);
  Json& attempts = json["attempts"] = Json::array();
  for (const AttemptRecord& record : log.attempts) attempts.push_back(serialize_record(record));
  write_private_json(directory / log_name, json);
  fs::remove(directory / journal_name);
}

void append_to_attempt_journal(const fs::path& directory, const AttemptLog& log, std::size_t index) {
  Json json = serialize_record(log.attempts.at(index));
  json["index"] = index;
  const std::string line = dump_json(json) + '\n';
  const fs::path file = directory / journal_name;
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_DSYNC | O_CLOEXEC, 0600);
  const ssize_t written = descriptor < 0 ? -1 : write(descriptor, line.data(), line.size());
  const int cause = written < 0 ? errno : ENOSPC;
  if (descriptor >= 0) close(descriptor);
  if (written != std::ssize(line))
    throw std::system_error(cause, std::generic_category(), "cannot write " + file.string());
}

void write_private_json(const fs::path& file, const Json& json) {
  restrict_file(fs::directory_entry(file));  // The writer keeps the permissions of a file that exists.
  AtomicFileWriter(file, dump_json(json, true) + '\n', 0600).commit();
}

void restrict_permissions(const fs::path& directory) {
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(log_name)) restrict_file(entry);
    if (!name.starts_with("attempt-") || !entry.is_directory()) continue;
    for (const fs::directory_entry& file : fs::directory_iterator(entry)) {
      if (file.path().filename().string().starts_with(result_name)) restrict_file(file);
    }
  }
}

}  // namespace dialgym::host::sessions
