#include "info_replies.hpp"

#include <nlohmann/json.hpp>

#include "platform/runtime/env/nearest_sets.hpp"
#include "platform/runtime/support/json.hpp"
#include "platform/runtime/training/clean_targets.hpp"
#include "platform/text/text_replay.hpp"

namespace dialgym::host::sessions {
namespace {

// A page of rows ends once it has this much text.
constexpr std::size_t max_page_bytes = std::size_t{256} << 10;

Json describe_act(const dg_act& act) {
  const auto to_nullable = [](const char* text) { return text == nullptr ? Json() : Json(text); };
  Json items = Json::array();
  for (const dg_act_item& item : std::span(act.items, act.item_count)) {
    items.push_back(Json::array({item.type, to_nullable(item.slot), to_nullable(item.value), item.negated}));
  }
  return {{"act", act.text}, {"score", act.score}, {"items", std::move(items)}};
}

Json describe_nbest(const EnvInstance& environment) {
  const dg_turn_acts turn = environment.read_turn_acts();
  Json hypotheses = Json::array();
  for (const dg_act& act : std::span(turn.nbest, turn.hypothesis_count)) hypotheses.push_back(describe_act(act));
  return {{"system", describe_act(turn.system_act)}, {"hypotheses", std::move(hypotheses)}};
}

// The ABI gives a target for each decision of a script, so the script gets one more.
Json describe_clean_target(const EnvInstance& environment) {
  const Script script = environment.script();
  std::vector<std::int32_t> actions(std::from_range, script.actions);
  actions.push_back(DG_ACTION_WASTE);
  std::vector<float> targets;
  compute_clean_targets(environment.task(), {script.seed, actions}, targets);
  const std::span target = std::span(targets).last(environment.task().spec().observation.width);
  Json indexes = Json::array();
  Json values = Json::array();
  for (std::size_t index = 0; index < target.size(); ++index) {
    if (target[index] == 0) continue;
    indexes.push_back(index);
    values.push_back(target[index]);
  }
  return {{"indexes", std::move(indexes)}, {"values", std::move(values)}};
}

// The expert decides only by stepping, so it steps a replica of the dialogue.
Json describe_expert_action(const EnvInstance& environment) {
  Environment replica(environment.task());
  replay_dialogue(environment, replica);
  replica.step(std::int32_t{DG_ACTION_EXPERT});
  const bool has_acts = environment.task().has(DG_EXTENSION_ACTS);
  return {{"index", replica.previous_action()},
          {"set",
           environment.task().spec().is_multi_binary ? Json(compute_nearest_sets(replica.instance()).back()) : Json()},
          {"act", has_acts ? describe_act(replica.instance().read_turn_acts().system_act) : Json()}};
}

// After calls with `more`, it is the expert's next one.
void add_expert_tool_call(const SessionEnvs& envs, std::size_t env_index, Json& entry) {
  Json calls = convert_to_act_calls(*envs.text(), entry.at("act").at("act").get<std::string>());
  entry["tool_call"] = std::move(calls[std::min(envs.text_dialogue(env_index).part_count(), calls.size() - 1)]);
}

struct InfoSource {
  const char* name;
  const char* extension;
  Json (*describe)(const EnvInstance& environment);
  bool is_supervision;  // It exists only at a decision, and only in a training dialogue.
};

// In the order of InfoKey.
constexpr std::array<InfoSource, 3> info_sources{
    {{"nbest", DG_EXTENSION_ACTS, describe_nbest, false},
     {"clean_target", DG_EXTENSION_CLEAN_TARGET, describe_clean_target, true},
     {"expert_action", DG_EXTENSION_EXPERT, describe_expert_action, true}}};

std::string make_info_reply(const Request& request, const SessionEnvs& envs, Split split) {
  validate_info_keys(request.info_keys, envs.task(), split);
  Json reply = Json::object();
  for (const InfoKey key : request.info_keys) {
    const InfoSource& source = info_sources.at(std::to_underlying(key));
    Json& entries = reply[source.name] = Json::array();
    for (std::size_t env_index = 0; env_index < envs.size(); ++env_index) {
      const EnvInstance& environment = envs.environment(env_index);
      const bool has_entry = source.is_supervision ? environment.running() : envs.started(env_index);
      entries.push_back(has_entry ? source.describe(environment) : Json());
      if (has_entry && key == InfoKey::expert_action && envs.text() != nullptr) {
        add_expert_tool_call(envs, env_index, entries.back());
      }
    }
  }
  return dump_json(reply);
}

const EnvInstance& get_started_environment(const Request& request, const SessionEnvs& envs) {
  if (request.env_index >= envs.size())
    throw RequestError("bad_request", "env is {}, expected an index from 0 to {}", request.env_index, envs.size() - 1);
  if (!envs.started(request.env_index)) {
    throw RequestError("not_running", "environment {} has had no dialogue; reset it first", request.env_index);
  }
  return envs.environment(request.env_index);
}

std::string make_transcript_reply(const Request& request, const SessionEnvs& envs, Split split) try {
  if (request.reveal_hidden && split == Split::test)
    throw RequestError("forbidden", "reveal_hidden is not allowed in a scored session");
  const EnvInstance& environment = get_started_environment(request, envs);
  Json transcript = parse_json(envs.task().transcript(environment.script(), request.reveal_hidden), "the transcript");
  if (envs.text() != nullptr) add_transcript_text(*envs.text(), environment, transcript);
  return dump_json({{"transcript", std::move(transcript)}});
} catch (const BadInput& error) {
  throw RequestError("unavailable", "{}", error.what());
}

std::string make_tools_reply(const TextInterface& text) {
  return dump_json({{"instructions", text.spec().instructions}, {"tools", make_tool_schemas(text.tools())}});
}

std::string make_convert_reply(const Request& request, const SessionEnvs& envs, const TextInterface& text) {
  const EnvInstance& environment = get_started_environment(request, envs);
  if (const auto error = environment.find_act_error(request.act)) throw RequestError("bad_action", "{}", *error);
  return dump_json({{"tool_calls", convert_to_tool_calls(text, environment, request.act)}});
}

std::string make_query_reply(const Request& request, const Task& task) try {
  std::vector<dg_field> constraints;
  constraints.reserve(request.constraints.size());
  for (const auto& [name, value] : request.constraints) constraints.push_back({name.c_str(), value.c_str()});
  Json rows = Json::array();
  std::size_t row_index = 0;
  std::size_t byte_count = 0;
  bool has_more = false;
  TaskDatabase(task.get_database()).visit_rows(constraints, [&](std::span<const dg_field> fields) {
    if (row_index++ < request.row_offset) return true;
    has_more = byte_count >= max_page_bytes;
    if (has_more) return false;
    Json& row = rows.emplace_back(Json::object());
    for (const auto [name, value] : fields) {
      row[name] = value;
      byte_count += std::string_view(name).size() + std::string_view(value).size();
    }
    return true;
  });
  return dump_json({{"rows", std::move(rows)}, {"more", has_more}});
} catch (const BadInput& error) {
  throw RequestError(task.has(DG_EXTENSION_ACTS) ? "bad_request" : "unavailable", "{}", error.what());
}

}  // namespace

void validate_info_keys(std::span<const InfoKey> keys, const Task& task, Split split) try {
  for (const InfoKey key : keys) {
    const InfoSource& source = info_sources.at(std::to_underlying(key));
    if (source.is_supervision && split != Split::training) {
      throw RequestError("forbidden", "the info key {} is allowed only for training dialogues, not in a {} session",
                         source.name, split == Split::test ? "scored" : "validation");
    }
    task.require(source.extension, format_text("the info key {}", source.name));
  }
} catch (const BadInput& error) {
  throw RequestError("unavailable", "{}", error.what());
}

std::string answer_read_request(const Request& request, const ServedTask& served, const SessionEnvs& envs,
                                EpisodeScheduler& scheduler) {
  if (request.operation == Operation::tools) return make_tools_reply(served.get_text());
  if (request.operation == Operation::convert) return make_convert_reply(request, envs, served.get_text());
  if (request.operation == Operation::transcript) return make_transcript_reply(request, envs, scheduler.split());
  if (request.operation == Operation::info) return make_info_reply(request, envs, scheduler.split());
  if (request.operation == Operation::query) return make_query_reply(request, envs.task());
  return scheduler.make_result_reply(request.agent_description);
}

}  // namespace dialgym::host::sessions
