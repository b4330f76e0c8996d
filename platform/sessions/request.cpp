#include "request.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <ranges>
#include <span>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/runtime/support/json.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host::sessions {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are sent in native byte order");

constexpr std::size_t max_fields = 256;
constexpr std::size_t max_string_bytes = 200;
constexpr std::size_t max_path_bytes = 4096;
constexpr std::size_t max_curve_points = 1000;
constexpr std::size_t max_trials = 100;
constexpr std::size_t max_description_bytes = 4096;
constexpr std::size_t min_nonce_bytes = 16;
constexpr std::uint64_t max_sequence = (std::uint64_t{1} << 53) - 1;
constexpr std::uint64_t max_integer = std::numeric_limits<std::uint64_t>::max();

using Names = std::initializer_list<std::string_view>;

std::string suggest_closest(std::string_view name, Names names) {
  return suggest_name(name, names | std::ranges::to<std::vector<std::string>>());
}

std::uint64_t parse_integer(const Json& value, std::string_view name, std::uint64_t min, std::uint64_t max) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() < min || value.get<std::uint64_t>() > max) {
    throw RequestError("bad_request", "{} is {:.50}, expected an integer from {} to {}", name, dump_json(value), min,
                       max);
  }
  return value.get<std::uint64_t>();
}

// The members of a JSON object. Null counts as absent.
class FieldReader {
 public:
  FieldReader(const Json& object, std::string_view name) : object_(&object) {
    if (!object.is_object())
      throw RequestError("bad_request", "{} is {:.50}, expected a JSON object", name, dump_json(object));
  }

  // A mistyped field is an error, since ignoring it could silently change the dialogues.
  void reject_unknown(Names names) const {
    for (const auto& [key, value] : object_->get_ref<const Json::object_t&>()) {
      if (std::ranges::contains(names, key)) continue;
      throw RequestError("bad_request", "unknown field '{:.50}'; {}", key, suggest_closest(key, names));
    }
  }

  const Json* find(std::string_view name) const {
    const auto found = object_->find(name);
    return found == object_->end() || found->is_null() ? nullptr : &*found;
  }
  bool has(std::string_view name) const { return find(name) != nullptr; }

  const Json& at(std::string_view name) const {
    if (const Json* value = find(name)) return *value;
    throw RequestError("bad_request", "the field {} is missing", name);
  }

  std::uint64_t get_integer(std::string_view name, std::uint64_t min, std::uint64_t max) const {
    return parse_integer(at(name), name, min, max);
  }

  const std::string& get_string(std::string_view name, std::size_t min_bytes = 1,
                                std::size_t max_bytes = max_string_bytes) const {
    const auto* string = at(name).get_ptr<const std::string*>();
    if (string == nullptr || string->size() < min_bytes || string->size() > max_bytes ||
        std::ranges::any_of(*string, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
      throw RequestError("bad_request", "{} is {:.50}, expected a string of {} to {} bytes with no control character",
                         name, dump_json(at(name)), min_bytes, max_bytes);
    }
    return *string;
  }

  // `names` are in the order of the enumerators.
  template <class Enum>
  Enum get_choice(std::string_view name, Names names) const {
    const auto* found = std::ranges::find(names, get_string(name));
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    throw RequestError("bad_request", "unknown {} '{}'; {}", name, get_string(name),
                       suggest_closest(get_string(name), names));
  }

  const Json& get_array(std::string_view name) const {
    if (!at(name).is_array())
      throw RequestError("bad_request", "{} is {:.50}, expected a list with one entry per environment", name,
                         dump_json(at(name)));
    return at(name);
  }

 private:
  const Json* object_;
};

// Outside of strings, since a full act may hold any character.
std::size_t count_objects_and_fields(std::string_view header) {
  std::size_t count = 0;
  bool is_in_string = false;
  for (std::size_t index = 0; index < header.size(); ++index) {
    const char character = header[index];
    if (character == '\\') ++index;
    if (character == '"') is_in_string = !is_in_string;
    if (!is_in_string && (character == ':' || character == '{')) ++count;
  }
  return count;
}

Json parse_header(std::string_view header) {
  if (count_objects_and_fields(header) > max_fields) {
    throw RequestError("too_large", "the header has more than {} objects and fields", max_fields);
  }
  try {
    return parse_json(header, "the header");
  } catch (const BadInput& error) {
    throw RequestError("malformed", "{}", error.what());
  }
}

void read_task_fields(const FieldReader& fields, Origin origin, Request& request) {
  request.task = fields.get_string("task");
  if (!fields.has("options")) return;
  const FieldReader options(fields.at("options"), "options");
  const std::size_t max_bytes = origin == Origin::remote ? max_string_bytes : max_path_bytes;
  for (const auto& [name, value] : fields.at("options").items()) {
    if (value.is_structured())
      throw RequestError("bad_request", "option '{:.50}' is {:.50}, expected a scalar", name, dump_json(value));
    if (!value.is_null())
      request.options[name] = value.is_string() ? options.get_string(name, 1, max_bytes) : dump_json(value);
  }
}

void read_info_fields(const FieldReader& fields, Request& request) {
  if (!fields.at("keys").is_array())
    throw RequestError("bad_request", "keys is {:.50}, expected a list of names", dump_json(fields.at("keys")));
  for (const Json& name : fields.at("keys")) {
    const auto key = FieldReader(Json{{"info key", name}}, "keys")
                         .get_choice<InfoKey>("info key", {"nbest", "clean_target", "expert_action"});
    if (!std::ranges::contains(request.info_keys, key)) request.info_keys.push_back(key);
  }
}

ScorePoint parse_curve_point(const Json& point, std::uint64_t min_dialogues) {
  if (!point.is_array() || point.size() != 4 || !std::ranges::all_of(point, &Json::is_number) || point[1] < 0 ||
      point[1] > 1 || point[3] < 0) {
    throw RequestError("bad_request",
                       "a point of validation_curve is {:.100}, expected [dialogues, success from 0 to 1, reward, "
                       "turns from 0]",
                       dump_json(point));
  }
  return {parse_integer(point[0], "the next dialogue count of validation_curve", min_dialogues, max_sequence),
          {point[1], point[2], point[3]}};
}

Submission parse_submission(const Json& json) {
  const FieldReader fields(json, "scored");
  fields.reject_unknown({"agent", "budget", "validation_curve", "trials"});
  Submission submission{.agent = fields.get_string("agent")};
  if (fields.has("budget")) submission.budget = fields.get_integer("budget", 0, max_integer);
  if (fields.has("trials")) submission.trial_count = fields.get_integer("trials", 1, max_trials);
  const Json* points = fields.find("validation_curve");
  if (points == nullptr) return submission;
  if (!points->is_array() || points->size() > max_curve_points) {
    throw RequestError("bad_request", "validation_curve is {:.50}, expected a list of at most {} points",
                       dump_json(*points), max_curve_points);
  }
  std::vector<ScorePoint>& curve = submission.validation_curve;
  for (const Json& point : *points) {
    curve.push_back(parse_curve_point(point, curve.empty() ? 0 : curve.back().dialogues + 1));
  }
  if (!curve.empty() && curve.back().dialogues > submission.budget.value_or(max_integer)) {
    throw RequestError("bad_request", "validation_curve ends at {} dialogues, expected at most the budget of {}",
                       curve.back().dialogues, submission.budget.value_or(0));
  }
  return submission;
}

// The other modes are the same on the wire.
void read_action_mode(const FieldReader& fields, Request& request) {
  enum class ActionMode : std::uint8_t { index, act, text };
  request.is_text = fields.get_choice<ActionMode>("action_mode", {"index", "act", "text"}) == ActionMode::text;
  if (!request.is_text) return;
  if (request.format != Format::json) throw RequestError("bad_request", "action_mode text needs the format json");
  if (const std::string& on_masked = request.options.emplace("on_masked", "waste").first->second;
      on_masked != "waste") {
    throw RequestError("bad_option", "on_masked is '{:.50}', but with action_mode text an invalid call is a tool error",
                       on_masked);
  }
}

void read_open_fields(const FieldReader& fields, Request& request) {
  if (fields.has("envs")) request.env_count = fields.get_integer("envs", 1, max_session_envs);
  if (fields.has("autoreset")) {
    request.autoreset = fields.get_choice<Autoreset>("autoreset", {"disabled", "next_step", "same_step"});
  }
  if (fields.has("format")) request.format = fields.get_choice<Format>("format", {"json", "dense", "sparse"});
  if (fields.has("nonce")) request.nonce = fields.get_string("nonce", min_nonce_bytes);
  if (fields.has("keys")) read_info_fields(fields, request);
  if (fields.has("split")) request.split = fields.get_choice<Split>("split", {"training", "validation"});
  if (fields.has("action_mode")) read_action_mode(fields, request);
  if (!fields.has("scored")) return;
  request.scored = parse_submission(fields.at("scored"));
  request.scored->is_text = request.is_text;
  request.split = Split::test;
  if (fields.has("split")) throw RequestError("forbidden", "split is not allowed in a scored session");
  for (const std::string& name : request.options | std::views::keys) {
    if (name != "on_masked")
      throw RequestError("forbidden", "option '{:.50}' is not allowed in a scored session; only on_masked is", name);
  }
}

void read_step_fields(const FieldReader& fields, Request& request) {
  request.sequence = fields.get_integer("seq", 1, max_sequence);
  if (fields.has("seed")) request.seeds.batch_seed = fields.get_integer("seed", 0, max_integer);
  if (!fields.has("seeds")) return;
  if (request.seeds.batch_seed) throw RequestError("bad_request", "give seed or seeds, not both");
  auto& seeds = request.seeds.env_seeds.emplace();
  for (const Json& seed : fields.get_array("seeds")) {
    seeds.push_back(seed.is_null() ? std::nullopt
                                   : std::optional(parse_integer(seed, "an entry of seeds", 0, max_integer)));
  }
}

Command parse_command(const Json& action) {
  if (action.is_null()) return no_op_command;
  if (action == "reset") return reset_command;
  if (action.is_string()) return action.get<std::string>();
  const auto fits = [](const Json& index, std::uint64_t max) {
    return index.is_number_unsigned() && index.get<std::uint64_t>() <= max;
  };
  if (fits(action, std::numeric_limits<std::int64_t>::max())) return action.get<std::int64_t>();
  if (action.is_array() &&
      std::ranges::all_of(action, std::bind_back(fits, std::numeric_limits<std::int32_t>::max()))) {
    return action.get<std::vector<std::int32_t>>();
  }
  throw RequestError(
      "bad_action",
      R"(an entry of actions is {:.50}, expected an index from 0, a list of indexes, a full act, "reset" or null)",
      dump_json(action));
}

std::vector<Command> read_commands(const FieldReader& fields, std::string_view array) {
  std::vector<Command> commands;
  if (array.empty()) {
    for (const Json& action : fields.get_array("actions")) commands.push_back(parse_command(action));
    return commands;
  }
  if (fields.has("actions")) throw RequestError("bad_request", "give the actions in the header or after it, not both");
  if (array.size() % sizeof(std::int64_t) != 0) {
    throw RequestError("wrong_length", "the array of actions has {} bytes, expected a multiple of 8", array.size());
  }
  commands.resize(array.size() / sizeof(std::int64_t));
  for (Command& command : commands) {
    std::memcpy(&std::get<std::int64_t>(command), array.data(), sizeof(std::int64_t));
    array.remove_prefix(sizeof(std::int64_t));
  }
  return commands;
}

std::string parse_agent_description(const Json& description) {
  std::string text = dump_json(description);
  if (!description.is_object() || std::ranges::any_of(description, &Json::is_structured) ||
      text.size() > max_description_bytes) {
    throw RequestError("bad_request", "agent is {:.50}, expected an object of scalars in at most {} bytes", text,
                       max_description_bytes);
  }
  return text;
}

void read_query_fields(const FieldReader& fields, Request& request) {
  if (fields.has("offset")) request.row_offset = fields.get_integer("offset", 0, max_sequence);
  const FieldReader constraints(fields.at("constraints"), "constraints");
  for (const auto& [name, value] : fields.at("constraints").items()) {
    request.constraints.emplace_back(name, value.is_number() ? dump_json(value) : constraints.get_string(name));
  }
}

}  // namespace

Request parse_request(std::string_view message, Origin origin) {
  if (message.size() > max_request_bytes) {
    throw RequestError("too_large", "the request has {} bytes, and the limit is {}", message.size(), max_request_bytes);
  }
  const std::string_view header = get_header(message);
  const std::string_view array = message.substr(std::min(header.size() + 1, message.size()));
  const Json json = parse_header(header);
  const FieldReader fields(json, "the header");

  Request request;
  request.operation = fields.get_choice<Operation>("op", {"list", "describe", "open", "reset", "step", "transcript",
                                                          "info", "query", "tools", "convert", "result", "close"});
  if (!array.empty() && request.operation != Operation::step)
    throw RequestError("bad_request", "only step takes an array");
  switch (request.operation) {
    case Operation::list:
      fields.reject_unknown({"op"});
      return request;
    case Operation::describe:
      fields.reject_unknown({"op", "task", "options"});
      read_task_fields(fields, origin, request);
      return request;
    case Operation::open:
      fields.reject_unknown(
          {"op", "task", "options", "envs", "autoreset", "format", "split", "keys", "action_mode", "scored", "nonce"});
      read_task_fields(fields, origin, request);
      read_open_fields(fields, request);
      // A client could learn a dialogue's goal in a later trial, before it finishes the first.
      if (origin == Origin::remote && request.scored && request.scored->trial_count > 1UZ) {
        throw RequestError("forbidden", "trials is {}, but a server plays each test dialogue once",
                           request.scored->trial_count.value_or(0));
      }
      return request;
    case Operation::reset:
      fields.reject_unknown({"op", "session", "seq", "seed", "seeds"});
      read_step_fields(fields, request);
      break;
    case Operation::step:
      fields.reject_unknown({"op", "session", "seq", "actions", "seed", "seeds"});
      read_step_fields(fields, request);
      request.commands = read_commands(fields, array);
      break;
    case Operation::transcript:
      fields.reject_unknown({"op", "session", "env", "reveal_hidden"});
      if (fields.has("env")) request.env_index = fields.get_integer("env", 0, max_session_envs - 1);
      if (const Json* reveal = fields.find("reveal_hidden")) {
        if (!reveal->is_boolean())
          throw RequestError("bad_request", "reveal_hidden is {:.50}, expected true or false", dump_json(*reveal));
        request.reveal_hidden = reveal->get<bool>();
      }
      break;
    case Operation::info:
      fields.reject_unknown({"op", "session", "keys"});
      read_info_fields(fields, request);
      break;
    case Operation::query:
      fields.reject_unknown({"op", "session", "constraints", "offset"});
      read_query_fields(fields, request);
      break;
    case Operation::convert:
      fields.reject_unknown({"op", "session", "env", "act"});
      if (fields.has("env")) request.env_index = fields.get_integer("env", 0, max_session_envs - 1);
      if (!fields.at("act").is_string())
        throw RequestError("bad_request", "act is {:.50}, expected a full act as text", dump_json(fields.at("act")));
      request.act = fields.at("act").get<std::string>();
      break;
    case Operation::result:
      fields.reject_unknown({"op", "session", "agent"});
      if (fields.has("agent")) request.agent_description = parse_agent_description(fields.at("agent"));
      break;
    case Operation::tools:
    case Operation::close:
      fields.reject_unknown({"op", "session"});
      break;
  }
  request.session = fields.get_string("session");
  return request;
}

std::string make_error_reply(const RequestError& error) {
  return dump_json({{"error", error.code()}, {"message", error.what()}});
}

}  // namespace dialgym::host::sessions
