#include "result_json.hpp"

#include <nlohmann/json.hpp>

#include "checkpoint.hpp"
#include "platform/runtime/support/json_errors.hpp"

namespace dialgym::host {
namespace {

template <class Value>
Json make_object(const Value& pairs) {
  Json json = Json::object();
  for (const auto& [name, value] : pairs) json[name] = value;
  return json;
}

template <class Pairs>
Pairs parse_object(const Json& json) {
  Pairs pairs;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    pairs.insert(pairs.end(), {name, value.template get<typename Pairs::value_type::second_type>()});
  }
  return pairs;
}

template <class Item>
Json make_array(const std::vector<Item>& items, Json (*make_item)(const Item&)) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(make_item(item));
  return json;
}

template <class Item>
std::vector<Item> parse_array(const Json& json, Item (*parse_item)(const Json&)) {
  std::vector<Item> items;
  for (const Json& item : json.get_ref<const Json::array_t&>()) items.push_back(parse_item(item));
  return items;
}

// The identity.

Json make_plugin(const PluginIdentity& plugin) {
  Json json{{"id", plugin.id}, {"version", plugin.version}, {"builtin", plugin.is_builtin}};
  if (!plugin.sha256.empty()) json["sha256"] = plugin.sha256;
  return json;
}

PluginIdentity parse_plugin(const Json& json, const Json& options) {
  return {json.at("id"), json.at("version"), json.at("builtin"), json.value("sha256", ""), options_from_json(options)};
}

Json make_training_task(const TaskIdentity& task) {
  Json domain = make_plugin(task.domain);
  if (task.domain.is_builtin) domain.erase("sha256");
  return {{"task", task.id},
          {"version", task.version},
          {"domain", domain},
          {"options", options_to_json(task.domain.options)},
          {"data", make_object(task.data)},
          {"leaks_hidden_state", task.leaks_hidden_state}};
}

TaskIdentity parse_training_task(const Json& json) {
  return {json.at("task"), json.at("version"), parse_plugin(json.at("domain"), json.at("options")),
          parse_object<Checksums>(json.at("data")), json.at("leaks_hidden_state")};
}

Json make_config(const RunIdentity& identity) {
  const RunConfig& config = identity.config;
  Json json{{"task", config.task},
            {"encoder", config.encoder},
            {"policy", config.policy},
            {"seed", config.seed},
            {"train", config.train},
            {"test", config.test},
            {"eval_every", config.eval_every},
            {"validation", config.validation}};
  if (!config.train_on.empty()) {
    json["train_on"] = config.format_train_on();
    json["train_block"] = config.train_block;
  }
  Json& options = json["options"];
  options["task"] = options_to_json(identity.task.domain.options);
  if (identity.encoder) options["encoder"] = options_to_json(identity.encoder->options);
  if (identity.policy) options["policy"] = options_to_json(identity.policy->options);
  return json;
}

RunIdentity parse_identity_members(const Json& json) {
  RunIdentity identity{.config = parse_run_config(json)};
  const Json& versions = json.at("versions");
  const Json& plugins = versions.at("plugins");
  const Json& options = json.at("config").at("options");
  identity.leaks_hidden_state = json.at("leaks_hidden_state");
  identity.task = {json.at("task"), versions.at("task"), parse_plugin(plugins.at("domain"), options.at("task")),
                   parse_object<Checksums>(json.at("data")), identity.leaks_hidden_state};
  identity.error_rate = json.at("error_rate");
  identity.dialgym_version = versions.at("dialgym");
  identity.build_sha256 = versions.at("build");
  identity.learns = json.at("learns");
  if (plugins.contains("encoder")) identity.encoder = parse_plugin(plugins["encoder"], options.at("encoder"));
  if (plugins.contains("policy")) identity.policy = parse_plugin(plugins["policy"], options.at("policy"));
  if (json.contains("changed_options")) identity.changed_options = options_from_json(json["changed_options"]);
  if (json.contains("files")) identity.files = parse_object<Checksums>(json["files"]);
  const Json pretraining = json.value("pretraining_dialogues", Json(0));
  identity.pretraining_dialogues = pretraining.is_null() ? std::nullopt : std::optional(pretraining.get<std::size_t>());
  if (const auto shape = json.find("shape"); shape != json.end()) {
    identity.shape = TaskShape{shape->at("observation"), shape->at("actions"), shape->at("names_sha256")};
  }
  if (const auto saved = json.find("saved_encoder"); saved != json.end()) {
    identity.saved_encoder = EncoderProvenance{saved->at("plugin"),
                                               saved->at("task"),
                                               saved->at("seed"),
                                               saved->at("dialogues"),
                                               saved->at("leaks_hidden_state"),
                                               saved->at("sha256")};
  }
  if (json.contains("train_on")) identity.train_on = parse_array(json["train_on"], parse_training_task);
  return identity;
}

// The identity without what cannot change a result.
Json make_input_key(const RunIdentity& identity) {
  Json json = make_json(identity);
  json["versions"].erase("dialgym");
  json["versions"].erase("build");
  json.erase("changed_options");
  return json;
}

// Flat, by JSON pointer.
Json make_resume_key(const RunIdentity& identity) {
  Json json = make_input_key(identity);
  for (Json& plugin : json["versions"]["plugins"]) {
    if (plugin["builtin"] == true) plugin.erase("sha256");
  }
  json["config"].emplace("train_on", "");
  return json.flatten();
}

// Training.

void add_scores(const Scores& scores, Json& json) {
  json["success"] = scores.success;
  json["reward"] = scores.reward;
  json["turns"] = scores.turns;
}

Scores parse_scores(const Json& json) { return {json.at("success"), json.at("reward"), json.at("turns")}; }

DialogueCounts parse_counts(const Json& json) {
  return {json.at("dialogues"), json.at("steps"), json.at("masked_actions")};
}

Json make_score_point(const ScorePoint& point) {
  Json json{{"dialogues", point.dialogues}};
  add_scores(point.scores, json);
  return json;
}

ScorePoint parse_score_point(const Json& json) { return {json.at("dialogues"), parse_scores(json)}; }

Json make_metric_point(const MetricPoint& point) {
  Json json{{"dialogues", point.dialogues}};
  for (const auto& [name, value] : point.metrics) json.emplace(name, value);
  return json;
}

MetricPoint parse_metric_point(const Json& json) {
  MetricPoint point{json.at("dialogues"), parse_object<MetricValues>(json)};
  point.metrics.erase("dialogues");
  return point;
}

void add_log(const TrainingLog& log, Json& json) {
  json["seconds"] = log.seconds;
  json["cpu_seconds"] = log.cpu_seconds;
  json["seconds_in"] = {
      {"dialogues", log.dialogue_seconds}, {"encoder", log.encoder_seconds}, {"policy", log.policy_seconds}};
  Json& curves = json["curves"];
  curves["validation"] = make_array(log.validation_curve, make_score_point);
  curves["encoder"] = make_array(log.encoder_curve, make_metric_point);
  curves["policy"] = make_array(log.policy_curve, make_metric_point);
  if (!log.pretraining_curve.empty())
    curves["pretraining"] = make_array(log.pretraining_curve, make_object<MetricValues>);
}

TrainingLog parse_log(const Json& json) {
  const Json& seconds = json.at("seconds_in");
  const Json& curves = json.at("curves");
  return {json.at("seconds"),
          json.at("cpu_seconds"),
          seconds.at("dialogues"),
          seconds.at("encoder"),
          seconds.at("policy"),
          parse_array(curves.at("validation"), parse_score_point),
          parse_array(curves.at("encoder"), parse_metric_point),
          parse_array(curves.at("policy"), parse_metric_point),
          parse_array(curves.value("pretraining", Json::array()), parse_object<MetricValues>)};
}

Json make_training(const TrainingResult& train) {
  Json json{{"dialogues", train.counts.dialogues},
            {"steps", train.counts.steps},
            {"masked_actions", train.counts.masked_actions}};
  if (!train.task_dialogues.empty()) json["tasks"] = make_object(train.task_dialogues);
  add_log(train.log, json);
  json["curves"]["training"] = make_array(train.training_curve, make_score_point);
  return json;
}

TrainingResult parse_training(const Json& json) {
  return {parse_counts(json), parse_object<NamedCounts>(json.value("tasks", Json::object())), parse_log(json),
          parse_array(json.at("curves").at("training"), parse_score_point)};
}

// The test.

Json make_interval(const std::optional<Interval>& interval) {
  return interval ? Json{interval->low, interval->high} : Json();
}

std::optional<Interval> parse_interval(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(Interval{json.at(0), json.at(1)});
}

Json make_actions(const ActionSequence& actions) { return actions.to_text(); }
ActionSequence parse_actions(const Json& json) { return ActionSequence::from_text(json.get<std::string>()); }

NamedMeans parse_means(const Json& json) {
  NamedMeans means;
  for (const auto& [name, mean] : json.get_ref<const Json::object_t&>()) {
    means.emplace_back(name, mean.is_null() ? std::nullopt : std::optional(mean.get<double>()));
  }
  return means;
}

TestResult parse_test(const Json& json) {
  const Json& intervals = json.at("intervals");
  return {parse_counts(json),
          json.at("seconds"),
          json.contains("cpu_seconds") ? std::optional(json["cpu_seconds"].get<double>()) : std::nullopt,
          parse_scores(json),
          {parse_interval(intervals.at("success")), parse_interval(intervals.at("reward")),
           parse_interval(intervals.at("turns"))},
          parse_object<NamedCounts>(json.at("failures")),
          parse_array(json.at("actions"), parse_actions),
          json.value("own_acts", false),
          parse_means(json.value("metrics", Json::object()))};
}

}  // namespace

Json make_json(const RunIdentity& identity) {
  Json json{{"format", result_format},
            {"task", identity.task.id},
            {"encoder", identity.encoder ? identity.encoder->id : identity.config.encoder},
            {"policy", identity.policy ? identity.policy->id : identity.config.policy},
            {"seed", identity.config.seed},
            {"leaks_hidden_state", identity.leaks_hidden_state},
            {"error_rate", identity.error_rate}};
  if (identity.changed_options) json["changed_options"] = options_to_json(*identity.changed_options);
  json["config"] = make_config(identity);
  Json plugins{{"domain", make_plugin(identity.task.domain)}};
  if (identity.encoder) plugins["encoder"] = make_plugin(*identity.encoder);
  if (identity.policy) plugins["policy"] = make_plugin(*identity.policy);
  json["versions"] = {{"dialgym", identity.dialgym_version},
                      {"build", identity.build_sha256},
                      {"task", identity.task.version},
                      {"plugins", plugins}};
  json["data"] = make_object(identity.task.data);
  if (!identity.files.empty()) json["files"] = make_object(identity.files);
  if (identity.pretraining_dialogues != 0) {
    json["pretraining_dialogues"] = identity.pretraining_dialogues ? Json(*identity.pretraining_dialogues) : Json();
  }
  json["learns"] = identity.learns;
  if (const auto& shape = identity.shape) {
    json["shape"] = {{"observation", shape->observation_width},
                     {"actions", shape->action_count},
                     {"names_sha256", shape->names_sha256}};
  }
  if (const auto& saved = identity.saved_encoder) {
    json["saved_encoder"] = {{"plugin", saved->plugin},
                             {"task", saved->task},
                             {"seed", saved->seed},
                             {"dialogues", saved->dialogues},
                             {"leaks_hidden_state", saved->leaks_hidden_state},
                             {"sha256", saved->sha256}};
  }
  if (!identity.train_on.empty()) json["train_on"] = make_array(identity.train_on, make_training_task);
  return json;
}

Json make_json(const TestResult& test) {
  Json json{{"dialogues", test.counts.dialogues}, {"steps", test.counts.steps}, {"seconds", test.seconds}};
  add_scores(test.means, json);
  json["intervals"] = {{"success", make_interval(test.intervals.success)},
                       {"reward", make_interval(test.intervals.reward)},
                       {"turns", make_interval(test.intervals.turns)}};
  for (const auto& [name, mean] : test.metrics) json["metrics"][name] = mean ? Json(*mean) : Json();
  json["failures"] = make_object(test.failures);
  json["masked_actions"] = test.counts.masked_actions;
  if (test.has_own_acts) json["own_acts"] = true;
  json["actions"] = make_array(test.actions, make_actions);
  if (test.cpu_seconds) json["cpu_seconds"] = *test.cpu_seconds;
  return json;
}

Json make_json(const RunResult& result) {
  Json json = make_json(result.identity);
  json["train"] = make_training(result.train);
  json["test"] = make_json(result.test);
  return json;
}

std::string dump_identity(const RunIdentity& identity, bool indented) {
  return dump_json(make_json(identity), indented);
}

std::string dump_result(const RunResult& result, Split split) {
  Json json = make_json(result);
  if (split == Split::validation) {
    Json scores = std::move(json["test"]);
    scores.erase("actions");
    json.erase("test");
    json["validation"] = std::move(scores);
  }
  return dump_json(json, true);
}

RunConfig parse_run_config(const Json& json) {
  if (!json.is_object() || !json.contains("config")) throw BadInput("the saved run has no config");
  if (json.value("format", Json()) != result_format) {
    throw BadInput("the saved run is not of format {}, which this dialgym reads; upgrade dialgym", result_format);
  }
  RunConfig config;
  config.set_all(json["config"]);
  return config;
}

RunIdentity parse_identity(const Json& json, std::string_view source) {
  return translate_json_errors(source, [&] { return parse_identity_members(json); });
}

RunIdentity parse_identity_text(std::string_view text, std::string_view source) {
  return parse_identity(parse_json(text, source), source);
}

RunIdentity read_identity(const std::filesystem::path& file) { return parse_identity(read_json(file), file.string()); }

RunResult read_result(const std::filesystem::path& file) {
  const Json json = read_json(file);
  return translate_json_errors(file.string(), [&] {
    if (json.value("remote", false)) throw BadInput("{} is a remote agent's result, not a run's", file.string());
    TestResult test = parse_test(json.at("test"));
    return RunResult{parse_identity_members(json), parse_training(json.at("train")), std::move(test)};
  });
}

std::optional<std::string> find_resume_conflict(const RunIdentity& saved, const RunIdentity& requested) {
  Json saved_key = make_resume_key(saved);
  const Json requested_key = make_resume_key(requested);
  // A plugin may have gained an option since; any other new key, such as a data file, is a difference.
  for (const auto& [key, value] : requested_key.get_ref<const Json::object_t&>()) {
    if (!key.contains("/options/")) saved_key.emplace(key, nullptr);
  }
  for (const auto& [key, value] : saved_key.get_ref<const Json::object_t&>()) {
    if (const Json requested_value = requested_key.value(key, Json()); requested_value != value) {
      return format_text("it has {} = {}, and this run has {}", key.substr(1), dump_json(value),
                         dump_json(requested_value));
    }
  }
  return std::nullopt;
}

bool have_same_inputs(const RunIdentity& first, const RunIdentity& second) {
  return make_input_key(first) == make_input_key(second);
}

std::string dump_trainer_state(const TrainerState& state) {
  Json json;
  add_log(state.log, json);
  json["encoder_turns"] = state.encoder_turn_counts;
  if (state.policy_awaits_corpus) json["awaits_corpus"] = *state.policy_awaits_corpus;
  return dump_json(json);
}

TrainerState parse_trainer_state(std::string_view text) {
  const Json json = parse_json(text, checkpoint_name);
  return translate_json_errors(checkpoint_name, [&] {
    TrainerState state{parse_log(json)};
    // Release 0.1.0 stored a single number, which iterates as a list of one.
    for (const Json& count : json.at("encoder_turns")) state.encoder_turn_counts.push_back(count);
    if (json.contains("awaits_corpus")) state.policy_awaits_corpus = json["awaits_corpus"].get<bool>();
    return state;
  });
}

}  // namespace dialgym::host
