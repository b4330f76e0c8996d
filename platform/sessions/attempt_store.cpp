#include "attempt_store.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include <nlohmann/json.hpp>

#include "info_replies.hpp"
#include "platform/console/console.hpp"
#include "platform/console/progress.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/results/trials.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/checksum.hpp"

namespace dialgym::host::sessions {
namespace {

namespace fs = std::filesystem;

RunConfig make_run_config(const ServedTask& served, const AttemptRecord& record) {
  RunConfig config;
  config.seed = record.seed;
  config.test = record.dialogue_count.value_or(0);
  config.policy = record.agent;
  config.encoder = served.encoder ? served.encoder->plugin().id() : "remote";
  try {
    config.set("train", std::to_string(record.budget.value_or(0)));
  } catch (const BadInput& error) {
    throw RequestError("bad_request", "budget is out of range: {}", error.what());
  }
  return config;
}

Json make_remote_identity(const ServedTask& served, const AttemptRecord& record,
                          std::span<const ScorePoint> validation_curve) {
  RunIdentity run = make_identity(served.task, make_run_config(served, record));
  if (served.encoder) run.add_plugin(*served.encoder);
  if (served.encoder_provenance) run.set_saved_encoder(*served.encoder_provenance);
  Json identity = make_json(run);
  identity["remote"] = true;
  identity["learns"] = record.budget != 0UZ;
  identity["train"]["dialogues"] = record.budget ? Json(*record.budget) : Json();
  identity["train"]["self_declared"] = true;
  if (record.budget) identity["train"]["budget_declared"] = true;
  for (const auto& [dialogues, scores] : validation_curve) {
    identity["train"]["curves"]["validation"].push_back(
        {{"dialogues", dialogues}, {"success", scores.success}, {"reward", scores.reward}, {"turns", scores.turns}});
  }
  if (!record.client_key) identity["rescorable"] = true;
  return identity;
}

// Equal for two ids of one setting on the same data files, whatever the files' names. Empty for a task without files.
std::optional<std::string> compute_dialogues_checksum(const Task& task) {
  std::set<std::string> checksums;
  for (const auto& [name, checksum] : task.data_checksums()) checksums.insert(checksum);
  if (checksums.empty()) return std::nullopt;
  const std::string& id = task.spec().id;
  std::string text = task.plugin().id() + '/' + id.substr(id.find('/') + 1);
  for (const std::string& checksum : checksums) text += checksum;
  return compute_sha256(text);
}

void log_exceptions(const auto& function) {
  try {
    function();
  } catch (const std::exception& error) {
    log_message("warning: {}", error.what());
  }
}

}  // namespace

class AttemptStore::TestScheduler : public EpisodeScheduler {
 public:
  TestScheduler(AttemptStore& store, std::size_t attempt_index, fs::path directory,
                std::shared_ptr<const ServedTask> served, std::size_t env_count, std::optional<std::size_t> trial_count,
                Json identity)
      : EpisodeScheduler(Split::test),
        store_(&store),
        attempt_index_(attempt_index),
        directory_(std::move(directory)),
        served_(std::move(served)),
        dialogue_count_(store.get_dialogue_count(served_->task)),
        trial_count_(trial_count),
        episode_count_(dialogue_count_ * trial_count.value_or(1)),
        result_(std::move(identity)),
        dialogue_indexes_(env_count) {}
  TestScheduler(const TestScheduler&) = delete;

  // If this write fails too, the server's next start sets the attempt's status.
  ~TestScheduler() override {
    log_exceptions([&] {
      is_complete() ? save_result() : store_->end_attempt(attempt_index_, AttemptStatus::abandoned, played_count_);
    });
  }

  std::optional<std::uint64_t> schedule_next(std::size_t env_index) override {
    if (records_.size() == episode_count_) return std::nullopt;
    dialogue_indexes_[env_index] = records_.size();
    records_.emplace_back();
    return get_dialogue_seed(store_->seed_, Split::test, dialogue_indexes_[env_index] % dialogue_count_);
  }

  void record_episode(std::size_t env_index, const DialogueRecord& record) override {
    records_[dialogue_indexes_[env_index]] = record;
    ++played_count_;
    if (!is_complete()) return;
    const TaskSpec& task = served_->task.spec();
    result_["test"] = trial_count_ ? make_trials_json(task, records_, *trial_count_, stopwatch_.seconds())
                                   : make_json(make_test_result(task, records_, stopwatch_.seconds()));
    log_exceptions([&] { save_result(); });  // A full disk must not lose the attempt, so `result` retries.
  }

  std::string make_result_reply(std::string_view agent_description) override {
    if (!is_complete()) {
      throw RequestError("unfinished", "only {} of {} test dialogues are finished", played_count_, episode_count_);
    }
    if (!agent_description.empty() && !result_.contains("agent")) {
      result_["agent"] = parse_json(agent_description, "agent");
      is_saved_ = false;
    }
    save_result();
    // An allowlist, because other keys hold the seed.
    Json reply;
    for (const char* key : {"task", "encoder", "policy", "changed_options", "attempt", "train", "test"})
      reply[key] = result_.at(key);
    if (result_.contains("agent")) reply["agent"] = result_["agent"];
    return dump_json(reply);
  }

 private:
  bool is_complete() const { return played_count_ == episode_count_; }

  void save_result() {
    if (is_saved_ || store_->directory_.empty()) return;
    ensure_directory(directory_);
    write_private_json(directory_ / result_name, result_);
    store_->end_attempt(attempt_index_, AttemptStatus::finished, played_count_);
    is_saved_ = true;
  }

  AttemptStore* store_;
  std::size_t attempt_index_;
  fs::path directory_;
  std::shared_ptr<const ServedTask> served_;
  std::size_t dialogue_count_;
  std::optional<std::size_t> trial_count_;
  std::size_t episode_count_;  // Over all trials.
  Json result_;
  std::vector<std::size_t> dialogue_indexes_;  // Of each environment's current dialogue.
  std::vector<DialogueRecord> records_;
  std::size_t played_count_ = 0;
  bool is_saved_ = false;
  Stopwatch stopwatch_;
};

void ScoringSettings::set_seed(const std::string& text) {
  RunConfig validator;
  validator.set("seed", text);
  seed = validator.seed;
}

void ScoringSettings::set_dialogue_count(const std::string& text) {
  RunConfig validator{.test = 0};
  if (text != "0") validator.set("test", text);
  dialogue_count = validator.test;
}

AttemptStore::AttemptStore(const ScoringSettings& settings) : directory_(settings.output_directory) {
  if (!directory_.empty()) {
    directory_lock_.emplace(directory_);
    restrict_permissions(directory_);
    log_ = read_attempt_log(directory_);
  }

  AttemptLog transient{.seed = log_.seed};
  AttemptLog& effective = settings.is_transient ? transient : log_;
  effective.seed = settings.seed.value_or(effective.seed);
  effective.dialogue_count = settings.dialogue_count.value_or(effective.dialogue_count);
  if (settings.max_attempts) effective.max_attempts = settings.max_attempts;
  if (const auto& name = settings.encoder) {
    effective.encoder = !name->empty() && is_plugin_path(*name) ? fs::absolute(*name).string() : *name;
  }

  RunConfig validator;
  validator.set("seed", std::to_string(effective.seed));
  if (effective.dialogue_count > 0) validator.set("test", std::to_string(effective.dialogue_count));
  seed_ = effective.seed;
  dialogue_count_ = effective.dialogue_count;
  encoder_ = effective.encoder;
  if (!settings.encoder && !encoder_.empty()) {
    log_message("serving the encoder {}, as stored in {}; --encoder '' serves observations", encoder_,
                directory_.string());
  }
  max_attempts_ = effective.max_attempts.value_or(default_max_attempts);
}

AttemptStore::~AttemptStore() {
  if (has_journal_) log_exceptions([&] { write_log(); });
}

void AttemptStore::write_log() {
  if (directory_.empty()) return;
  last_log_write_time_ = std::chrono::steady_clock::now();
  write_attempt_log(directory_, log_);
  can_append_ = true;
  has_journal_ = false;
}

// Rewriting a long log for each attempt would take quadratic time.
void AttemptStore::write_attempt(std::size_t attempt_index) {
  constexpr std::size_t max_rewritten_attempts = 32;
  if (log_.attempts.size() <= max_rewritten_attempts || !can_append_) return write_log();
  has_journal_ = true;
  can_append_ = false;
  append_to_attempt_journal(directory_, log_, attempt_index);
  can_append_ = true;
}

void AttemptStore::merge_journal() {
  const std::scoped_lock lock(mutex_);
  if (has_journal_ && std::chrono::steady_clock::now() - last_log_write_time_ >= std::chrono::seconds(1)) {
    log_exceptions([&] { write_log(); });
  }
}

void AttemptStore::save_settings() {
  const std::scoped_lock lock(mutex_);
  write_log();
}

std::unique_ptr<EpisodeScheduler> AttemptStore::begin_attempt(std::shared_ptr<const ServedTask> served,
                                                              std::size_t env_count, const Submission& submission,
                                                              std::string_view client_key) {
  // The name is stored as the result's policy, which other commands might load.
  if (submission.agent.contains('/') || submission.agent.ends_with(".so") || submission.agent == ".") {
    throw RequestError("bad_request", "agent is '{}', expected a name with no '/' that does not end in '.so'",
                       submission.agent);
  }
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  AttemptRecord record{
      .agent = submission.agent,
      .task = served->task.spec().id,
      .seed = seed_,
      .budget = submission.budget,
      .client_key = client_key.empty() ? std::nullopt : std::optional<std::string>(client_key),
      .start_time = format_text("{:%FT%TZ}", now),
      .dialogue_count = get_dialogue_count(served->task),
      .configuration_checksum = compute_sha256(dump_json(served->task.options().to_json()) + served->encoder_checksum),
      .dialogues_checksum = compute_dialogues_checksum(served->task)};

  const std::scoped_lock lock(mutex_);
  const std::size_t attempt_index = log_.attempts.size();
  if (attempt_index >= max_logged_attempts) {
    throw RequestError("too_many_attempts", "the output directory has reached its limit of {} attempts", attempt_index);
  }
  const std::size_t key_attempt_count = count_key_attempts(record);
  if (max_attempts_ > 0 && key_attempt_count >= max_attempts_) {
    throw RequestError("too_many_attempts", "this key has made {} attempts on {}; the server's --max-attempts is {}",
                       key_attempt_count, record.task, max_attempts_);
  }
  record.agent = disambiguate_agent_name(record);
  record.number = 1 + static_cast<std::size_t>(std::ranges::count_if(
                          log_.attempts, [&](const auto& earlier) { return earlier.is_comparable_to(record); }));
  record.directory_name = format_text("attempt-{:05}", attempt_index + 1);
  // Results outlive a deleted log, and must not be overwritten.
  while (fs::exists(directory_ / record.directory_name)) record.directory_name += '+';

  Json identity = make_remote_identity(*served, record, submission.validation_curve);
  identity["attempt"] = record.number;
  if (submission.is_text) {
    identity["action_mode"] = "text";
    identity["text_version"] = served->get_text().spec().version;
  }
  if (record.client_key) identity["key_attempt"] = key_attempt_count + 1;

  log_.attempts.push_back(record);
  try {
    write_attempt(attempt_index);
  } catch (...) {
    log_.attempts.pop_back();
    throw;
  }
  return std::make_unique<TestScheduler>(*this, attempt_index, directory_ / record.directory_name, std::move(served),
                                         env_count, submission.trial_count, std::move(identity));
}

// A name belongs to the first key that used it, so that no other client can unrank or replace that key's results.
std::string AttemptStore::disambiguate_agent_name(const AttemptRecord& record) const {
  for (std::string name = record.agent;;) {
    const auto first = std::ranges::find(log_.attempts, name, &AttemptRecord::agent);
    if (first == log_.attempts.end() || first->client_key == record.client_key) return name;
    name += record.client_key ? format_text(" [key {:.8}]", compute_sha256(*record.client_key)) : " [no key]";
  }
}

// 0 without a key. A client chooses its names and budgets freely, so neither resets this count.
std::size_t AttemptStore::count_key_attempts(const AttemptRecord& record) const {
  if (!record.client_key) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(log_.attempts, [&](const AttemptRecord& earlier) {
    return earlier.client_key == record.client_key && earlier.seed == record.seed &&
           (earlier.task == record.task ||
            (record.dialogues_checksum && earlier.dialogues_checksum == record.dialogues_checksum));
  }));
}

void AttemptStore::end_attempt(std::size_t attempt_index, AttemptStatus status, std::size_t played_count) {
  const std::scoped_lock lock(mutex_);
  log_.attempts[attempt_index].status = status;
  log_.attempts[attempt_index].played_count = played_count;
  write_attempt(attempt_index);
}

std::unique_ptr<EpisodeScheduler> create_scheduler(const Request& open_request,
                                                   std::shared_ptr<const ServedTask> served, AttemptStore* attempts,
                                                   std::string_view client_key) {
  validate_info_keys(open_request.info_keys, served->task, open_request.split);
  if (!open_request.scored) return std::make_unique<StreamScheduler>(open_request.split, open_request.env_count);
  return attempts->begin_attempt(std::move(served), open_request.env_count, *open_request.scored, client_key);
}

}  // namespace dialgym::host::sessions
