#include "verification.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/json_errors.hpp"
#include "platform/runtime/training/run.hpp"
#include "result_json.hpp"
#include "trials.hpp"

namespace dialgym::host {
namespace {

// In any order of keys, and up to rounding.
bool are_equivalent(const Json& stored, const Json& expected) {
  if (stored.is_number() && expected.is_number_float()) {
    return std::abs(stored.get<double>() - expected.get<double>()) < 1e-9;
  }
  if (!expected.is_structured()) return stored == expected;
  if (stored.type() != expected.type() || stored.size() != expected.size()) return false;
  if (expected.is_array()) return std::equal(stored.begin(), stored.end(), expected.begin(), are_equivalent);
  return std::ranges::all_of(expected.get_ref<const Json::object_t&>(), [&](const auto& member) {
    return stored.contains(member.first) && are_equivalent(stored[member.first], member.second);
  });
}

class Verifier {
 public:
  Verifier(Registry& registry, const Json& result)
      : registry_(&registry), result_(&result), task_(open_result_task(registry, result)) {}

  Verification verify(bool retrain, RunListener* listener) && {
    verification_.changed_options = task_->options().list_changed();
    check_labels();
    check_scores();
    if (retrain && verification_.mismatches.empty()) check_training(listener);
    return std::move(verification_);
  }

 private:
  bool is_remote() const { return result_->value("remote", false); }
  void add_mismatch(std::string mismatch) { verification_.mismatches.push_back(std::move(mismatch)); }

  // `source` says where `expected` is from. Times are not compared.
  void compare(const std::string& key, const Json& stored, const Json& expected, std::string_view source) {
    if (key.contains("seconds")) return;
    if (stored.is_object() && expected.is_object() && (key == "test" || key == "train")) {
      for (const auto& [name, value] : expected.get_ref<const Json::object_t&>()) {
        compare(format_text("{}.{}", key, name), stored.value(name, Json()), value, source);
      }
    } else if (!are_equivalent(stored, expected)) {
      const std::string expected_text = dump_json(expected);
      add_mismatch(expected_text.size() > 200
                       ? format_text("{} is not what {} gives", key, source)
                       : format_text("{} is {:.200}, but {} gives {}", key, dump_json(stored), source, expected_text));
    }
  }

  // What a leaderboard reads must be what the config says.
  void check_labels() {
    const Json& result = *result_;
    const Json& config = result.at("config");
    for (const char* key : {"task", "seed"}) compare(key, result.at(key), config.at(key), "its config");
    compare("test.dialogues", result.at("test").at("dialogues"), config.at("test"), "its config");
    compare("error_rate", result.at("error_rate"), task_->spec().error_rate, "the task");
    if (result.contains("changed_options")) {
      compare("changed_options", result["changed_options"], options_to_json(verification_.changed_options),
              "its config");
    }
    bool leaks = task_->spec().leaks_hidden_state ||
                 result.value("saved_encoder", Json::object()).value("leaks_hidden_state", false);
    std::string training_tasks;
    for (const Json& task : result.value("train_on", Json::array())) {
      leaks = leaks || task.at("leaks_hidden_state") == true;
      training_tasks += (training_tasks.empty() ? "" : ",") + task.at("task").get<std::string>();
    }
    compare("train_on", training_tasks, config.value("train_on", ""), "its config");
    compare("leaks_hidden_state", result.at("leaks_hidden_state"), leaks, "its config");
    if (is_remote()) return;
    compare("train.dialogues", result.at("train").at("dialogues"), config.at("train"), "its config");
    for (const char* key : {"encoder", "policy"}) {
      compare(key, result.at(key), result.at("versions").at("plugins").at(key).at("id"), "versions.plugins");
    }
  }

  void check_scores() {
    std::vector<DialogueRecord> records;
    Environment environment(*task_);
    for (std::size_t index = 0; index < result_->at("test").at("actions").size(); ++index) {
      if (!replay_test_dialogue(environment, *result_, index)) {
        return add_mismatch(format_text("the actions of test dialogue {} are not one complete dialogue", index));
      }
      records.push_back(environment.record());
    }
    if (records.empty()) return add_mismatch("it has no test actions");
    const auto expert_dialogue =
        std::ranges::find_if(records, [](const auto& record) { return record.actions.contains(DG_ACTION_EXPERT); });
    if (expert_dialogue != records.end() && (is_remote() || !is_expert_policy(*registry_, result_->at("policy")))) {
      return add_mismatch(format_text("test dialogue {} uses the domain's expert, which this policy may not",
                                      expert_dialogue - records.begin()));
    }
    const TestResult test = make_test_result(task_->spec(), records, 0);
    compare("test", result_->at("test"), make_json(test), "the replay");
    if (!test.has_own_acts) compare("test.own_acts", result_->at("test").value("own_acts", false), false, "the replay");
    if (test.metrics.empty())
      compare("test.metrics", result_->at("test").value("metrics", Json()), Json(), "the replay");
    verification_.means = test.means;
    verification_.dialogue_count = records.size();
    if (result_->at("test").contains("trials") || result_->at("test").contains("pass_k")) {
      if (verification_.mismatches.empty()) check_trials(environment, std::move(records));
    }
  }

  // `records` has the first trial.
  void check_trials(Environment& environment, std::vector<DialogueRecord> records) {
    const Json& test = result_->at("test");
    const auto run_seed = result_->at("config").at("seed").get<std::uint64_t>();
    std::size_t trial_count = 1;
    for (const Json& trial : test.at("repeated_actions")) {
      ++trial_count;
      for (std::size_t index = 0; index < verification_.dialogue_count; ++index) {
        const auto actions = ActionSequence::from_text(trial.at(index).get<std::string>());
        if (actions.contains(DG_ACTION_EXPERT) ||
            !environment.play(get_dialogue_seed(run_seed, Split::test, index), actions)) {
          return add_mismatch(format_text("the actions of test dialogue {} in trial {} are not one complete dialogue",
                                          index, trial_count));
        }
        records.push_back(environment.record());
      }
    }
    compare("test", test, make_trials_json(task_->spec(), records, trial_count, 0), "the replay");
  }

  void check_training(RunListener* listener) {
    const Json& result = *result_;
    if (is_remote()) throw BadInput("a remote agent trained elsewhere, so --retrain cannot repeat it");
    const RunConfig config = parse_run_config(result);
    registry_->require_trusted(config.encoder);
    registry_->require_trusted(config.policy);
    const Json identity = make_json(DialogueSystem(*registry_, config).make_identity());
    if (!are_equivalent(result.value("train_on", Json()), identity.value("train_on", Json()))) {
      throw BadInput("it was trained on other versions or data of {} than this machine has", config.format_train_on());
    }
    if (!are_equivalent(result.value("files", Json()), identity.value("files", Json()))) {
      throw BadInput("a file that its encoder or policy reads has changed since");
    }
    Json repeated = make_json(run_experiment(*registry_, config, {.listener = listener}));
    // Release 0.1.0 stored no such curve.
    if (!result.at("train").at("curves").contains("pretraining")) repeated["train"]["curves"].erase("pretraining");
    for (const char* key : {"learns", "saved_encoder", "test", "train"}) {
      compare(key, result.value(key, Json()), repeated.value(key, Json()), "retraining");
    }
    compare("pretraining_dialogues", result.value("pretraining_dialogues", Json(0)),
            repeated.value("pretraining_dialogues", Json(0)), "retraining");
    if (verification_.mismatches.empty()) return;
    compare("versions.plugins", result.at("versions").at("plugins"), repeated["versions"]["plugins"], "this machine");
    add_mismatch("its stored actions do earn its scores; training repeats exactly only on one kind of processor");
  }

  Registry* registry_;
  const Json* result_;
  std::unique_ptr<Task> task_;
  Verification verification_;
};

}  // namespace

std::unique_ptr<Task> open_result_task(Registry& registry, const Json& result) {
  const RunConfig config = parse_run_config(result);
  auto task = std::make_unique<Task>(registry.find_domain(config.task), config.task, config.options);
  if (const Json& version = result.at("versions").at("task"); version != task->spec().version) {
    throw BadInput("it is of version {} of {}, and this dialgym has version {}", dump_json(version), config.task,
                   task->spec().version);
  }
  const Json& stored_data = result.at("data");
  Json data = Json::object();
  for (const auto& [name, checksum] : task->data_checksums()) {
    // Release 0.1.0 stored only the last of the files that share a name.
    if (!name.ends_with(namesake_suffix) || stored_data.contains(name)) data[name] = checksum;
  }
  if (!are_equivalent(stored_data, data)) {
    throw BadInput("it was made with other data files than this machine has for {}", config.task);
  }
  return task;
}

bool is_expert_policy(Registry& registry, const std::string& id) {
  try {
    return !is_path(id) && registry.find(DG_PLUGIN_POLICY, id).needs(DG_NEEDS_EXPERT);
  } catch (const BadInput&) {
    return false;
  }
}

bool replay_test_dialogue(Environment& environment, const Json& result, std::size_t index) {
  const auto run_seed = result.at("config").at("seed").get<std::uint64_t>();
  return environment.play(get_dialogue_seed(run_seed, Split::test, index),
                          ActionSequence::from_text(result.at("test").at("actions").at(index).get<std::string>()));
}

Verification verify_result(Registry& registry, const std::filesystem::path& file, bool retrain, RunListener* listener) {
  const Json result = read_json(file);
  try {
    return Verifier(registry, result).verify(retrain, listener);
  } catch (const Json::exception& error) {
    throw BadInput("it is not a complete result: {}", get_json_error_message(error));
  }
}

}  // namespace dialgym::host
