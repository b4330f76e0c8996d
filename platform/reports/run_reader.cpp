#include "run_reader.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/runtime/results/result.hpp"
#include "platform/runtime/support/files.hpp"
#include "platform/runtime/support/json_errors.hpp"
#include "platform/suites/suite.hpp"

namespace dialgym::host::reports {
namespace {

namespace fs = std::filesystem;

// Null if a key is missing.
const Json& find_member(const Json& json, std::initializer_list<std::string_view> keys) {
  static const Json null;
  const Json* member = &json;
  for (const std::string_view key : keys) {
    const auto found = member->find(key);
    if (found == member->end()) return null;
    member = &*found;
  }
  return *member;
}

std::size_t parse_count(const Json& value, std::string_view key) {
  if (!value.is_number_unsigned()) {
    throw BadInput("{} is {:.40}, expected a non-negative integer", key, dump_json(value));
  }
  return value.get<std::size_t>();
}

void add_properties(Properties& properties, const std::string& prefix, const Json& object) {
  for (const auto& [key, value] : object.items()) properties[prefix + key] = format_value(value);
}

// A built-in plugin raises its version when its results change. Another author may not, so the checksum counts too.
void add_plugin_properties(Properties& properties, const Json& identity, const std::string& kind,
                           const std::string& option_scope) {
  const Json& plugin = find_member(identity, {"versions", "plugins", kind});
  if (plugin.is_null()) return;
  properties[kind + " version"] = format_value(plugin.at("version"));
  if (find_member(plugin, {"builtin"}) != true) properties[kind + " checksum"] = format_value(plugin.at("sha256"));
  add_properties(properties, option_scope + '.', find_member(identity, {"config", "options", option_scope}));
}

void add_training_tasks(RunRecord& run, const Json& identity) {
  const Json& config = identity.at("config");
  if (!config.contains("train_on")) return;
  run.system["trained on"] = format_value(config["train_on"]);
  if (run.budget.is_declared()) run.budget.training_tasks = run.system["trained on"];
  run.system["train_block"] = format_value(config.at("train_block"));
  for (const Json& task : identity.at("train_on")) {
    const std::string id = format_value(task.at("task"));
    run.system[id + " version"] = format_value(task.at("version"));
    add_properties(run.system, id + " domain ", task.at("domain"));
    add_properties(run.system, format_text("data {} ", id), task.at("data"));
  }
}

// The content of a file option identifies it, not its path.
void add_file_checksums(RunRecord& run, const Json& identity) {
  for (const auto& [option, checksum] : find_member(identity, {"files"}).items()) {
    run.system.erase(option);
    run.system[option + " checksum"] = format_value(checksum);
  }
  // The task's file options are among its data files, by option key.
  for (const auto& [name, checksum] : identity.at("data").items()) {
    const bool is_option = run.task_options.contains(name);
    if (is_option) run.conditions.erase(name);
    run.conditions[is_option ? name + " checksum" : "data " + name] = format_value(checksum);
  }
}

void add_budget(RunRecord& run, const Json& identity) {
  const Json& train = identity.contains("test") ? identity.at("train").at("dialogues") : identity["config"].at("train");
  const Json& pretraining = identity.value("pretraining_dialogues", Json(0U));
  const Json& saved_encoder = find_member(identity, {"saved_encoder"});
  // Release 0.1.0 stored an omitted remote budget as 0, so a 0 counts only if it is marked as declared.
  const bool is_marked = find_member(identity, {"train", "budget_declared"}) == true;
  const bool is_train_undeclared = run.is_remote && (train.is_null() || (train == 0 && !is_marked));
  run.attempt.counts_incomparable_attempts =
      run.is_remote && !is_marked && !train.is_null() && !run.attempt.is_rescorable;

  std::size_t dialogues = is_train_undeclared ? 0 : parse_count(train, "train.dialogues");
  if (!pretraining.is_null()) dialogues += parse_count(pretraining, "pretraining_dialogues");
  if (!saved_encoder.is_null()) dialogues += parse_count(saved_encoder.at("dialogues"), "saved_encoder.dialogues");
  if (is_train_undeclared || pretraining.is_null()) {
    run.budget.kind = TrainingBudget::Kind::undeclared;
    run.system["budget"] = dialogues == 0 ? "undeclared" : format_text("{} + undeclared", dialogues);
  } else if (dialogues > 0 || (!run.is_remote && identity.value("learns", true))) {
    run.budget = {TrainingBudget::Kind::declared, dialogues};
    run.system["budget"] = std::to_string(dialogues);
  }
  if (!pretraining.is_null() && pretraining != 0) run.system["pretraining"] = format_value(pretraining);
}

// All but the scores, from a result or from the identity that starts one.
RunRecord parse_identity(const Json& identity) {
  if (const Json& format = find_member(identity, {"format"}); format != result_format) {
    throw BadInput("format is {:.40}, expected a result of format {}", dump_json(format), result_format);
  }
  const Json& config = identity.at("config");
  const Json& encoder = find_member(identity, {"encoder"});
  RunRecord run{.task = identity.at("task").get<std::string>(),
                .encoder_name = encoder.is_null() ? "" : format_value(encoder),
                .policy_name = identity.at("policy").get<std::string>(),
                .seed = parse_count(identity.at("seed"), "seed"),
                .test_dialogues = parse_count(
                    identity.contains("test") ? identity["test"].at("dialogues") : config.at("test"), "test.dialogues"),
                .error_rate = identity.value("error_rate", 0.0),
                .leaks_hidden_state = identity.at("leaks_hidden_state").get<bool>(),
                .is_remote = identity.value("remote", false),
                .attempt = {.number = identity.value("attempt", 1UZ),
                            .key_number = identity.value("key_attempt", 0UZ),
                            .is_rescorable = identity.value("rescorable", false)}};

  run.conditions = {{"task", run.task},
                    {"task version", format_value(identity.at("versions").at("task"))},
                    {"test dialogues", std::to_string(run.test_dialogues)}};
  add_plugin_properties(run.conditions, identity, "domain", "task");
  run.conditions.erase(std::string(on_masked_option));
  add_properties(run.task_options, "task.", find_member(config, {"options", "task"}));
  if (const Json& changed = find_member(identity, {"changed_options"}); !changed.is_null()) {
    add_properties(run.changed_task_options.emplace(), "", changed);
  }

  run.system = {
      {"encoder", run.encoder_name}, {"policy", run.policy_name}, {"remote", run.is_remote ? "true" : "false"}};
  add_budget(run, identity);
  const Json& saved_encoder = find_member(identity, {"saved_encoder"});
  if (!saved_encoder.is_null()) {
    run.system["encoder from"] =
        format_text("{} ({})", format_value(saved_encoder.at("task")), format_value(saved_encoder.at("dialogues")));
    run.origin = format_value(find_member(saved_encoder, {"sha256"}));
  }
  add_training_tasks(run, identity);
  add_plugin_properties(run.system, identity, "encoder", "encoder");
  add_plugin_properties(run.system, identity, "policy", "policy");
  add_file_checksums(run, identity);
  const bool ignores_encoder =
      run.is_remote ? saved_encoder.is_null() && find_member(identity, {"versions", "plugins", "encoder"}).is_null()
                    : run.budget.kind == TrainingBudget::Kind::no_training && run.encoder_name == "identity";
  if (ignores_encoder) run.encoder_name.clear();
  return run;
}

std::vector<CurvePoint> parse_curve(const Json& points) {
  std::vector<CurvePoint> curve;
  curve.reserve(points.size());
  for (const Json& point : points) {
    curve.emplace_back(parse_count(point.at("dialogues"), "a curve's dialogues"), point.at("success").get<double>(),
                       point.at("reward").get<double>());
  }
  return curve;
}

void add_scores(RunRecord& run, const Json& result) {
  const Json& test = result.at("test");
  const Json& train = result.at("train");
  run.success = test.at("success").get<double>();
  run.reward = test.at("reward").get<double>();
  run.turns = test.at("turns").get<double>();
  if (run.success < 0 || run.success > 1) throw BadInput("test.success is {}, expected 0 to 1", run.success);
  if (run.test_dialogues == 0) throw BadInput("test.dialogues is 0, expected at least 1");
  if (const Json& interval = find_member(test, {"intervals", "reward"}); !interval.is_null()) {
    run.reward_margin = (interval.at(1).get<double>() - interval.at(0).get<double>()) / 2;
  }
  run.masked_action_count = test.value("masked_actions", 0UZ);
  run.has_own_acts = test.value("own_acts", false);
  run.test_seconds = test.value("seconds", 0.0);
  if (!run.is_remote) run.cpu_seconds = train.value("cpu_seconds", 0.0) + test.value("cpu_seconds", 0.0);
  for (const auto& [cause, count] : find_member(test, {"failures"}).items()) {
    run.failure_rates[cause] = count.get<double>() / static_cast<double>(run.test_dialogues);
  }
  for (const auto& [name, mean] : find_member(test, {"metrics"}).items()) {
    if (!mean.is_null()) run.task_metrics[name] = mean.get<double>();
  }
  if (const std::size_t trial_count = test.value("trials", 1UZ); trial_count > 1) {
    const std::string k = std::to_string(trial_count);
    run.task_metrics["pass^" + k] = test.at("pass_k").at(k).get<double>();
  }
  run.training_curve = parse_curve(find_member(train, {"curves", "training"}));
  run.validation_curve = parse_curve(find_member(train, {"curves", "validation"}));
}

// Most of a result is its actions and its plugins' curves, which no table uses. Skipping these arrays is many times
// as fast as parsing them.
std::string strip_unused_arrays(std::string_view text) {
  constexpr std::array<std::string_view, 4> unused_keys{"actions", "encoder", "policy", "pretraining"};
  std::string stripped;
  std::size_t copy_start = 0;
  std::size_t depth = 0;  // Of brackets, inside an unused array.
  std::string_view last_string;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '"') {
      const std::size_t start = ++index;
      while (index < text.size() && text[index] != '"') index += text[index] == '\\' ? 2UZ : 1UZ;
      last_string = text.substr(start, index - start);
    } else if (text[index] == '[' && depth > 0) {
      ++depth;
    } else if (text[index] == '[' && std::ranges::contains(unused_keys, last_string)) {
      stripped += text.substr(copy_start, index + 1 - copy_start);
      depth = 1;
    } else if (text[index] == ']' && depth > 0) {
      --depth;
      copy_start = index;
    }
  }
  if (depth == 0) stripped += text.substr(copy_start);
  return stripped;
}

Json parse_result(const std::string& text) {
  try {
    return parse_json(strip_unused_arrays(text), result_name);
  } catch (const BadInput&) {
    return parse_json(text, result_name);  // Its error message has the line number in the file.
  }
}

}  // namespace

std::string format_value(const Json& value) { return value.is_string() ? value.get<std::string>() : dump_json(value); }

RunRecord read_run(const fs::path& result_file) {
  const Json result = parse_result(read_file(result_file, 256 * megabyte));
  return translate_json_errors(result_name, [&] {
    RunRecord run = parse_identity(result);
    add_scores(run, result);
    run.file = result_file;
    if (run.is_remote) run.origin = result_file.parent_path().parent_path();
    return run;
  });
}

std::vector<RunRecord> read_expected_runs(const fs::path& manifest_file) {
  const Json manifest = read_json(manifest_file);
  return translate_json_errors(manifest_name, [&] {
    if (const Json& format = manifest.at("format"); format != manifest_format) {
      throw BadInput("format is {:.40}, expected a suite of format {}", dump_json(format), manifest_format);
    }
    std::vector<RunRecord> runs;
    for (const Json& cell : manifest.at("cells")) {
      RunRecord run = parse_identity(cell.at("identity"));
      if (!run.encoder_name.empty()) run.encoder_name = cell.at("encoder").get<std::string>();
      run.policy_name = cell.at("policy").get<std::string>();
      run.is_named_by_suite = true;
      for (const Json& seed : manifest.at("seeds")) {
        run.seed = parse_count(seed, "a seed");
        run.file =
            manifest_file.parent_path() / make_run_name(cell.at("folder").get<std::string>(), run.seed) / result_name;
        runs.push_back(run);
      }
    }
    return runs;
  });
}

}  // namespace dialgym::host::reports
