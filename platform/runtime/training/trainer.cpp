#include "trainer.hpp"

#include <algorithm>

#include "evaluation.hpp"
#include "platform/runtime/loader/executor.hpp"
#include "platform/runtime/support/stopwatch.hpp"

namespace dialgym::host {
namespace {

constexpr std::size_t max_metric_points = 200;

TaskSchedule make_schedule(const DialogueSystem& system, std::size_t first_dialogue) {
  const RunConfig& config = system.config();
  const std::size_t update_size = system.agent().learns() ? system.agent().dialogues_per_update() : 1;
  return {first_dialogue, config.train, std::max(1UZ, config.train_on.size()),
          update_size * std::max(1UZ, (config.train_block + (update_size / 2)) / update_size)};
}

// Adds its lifetime to a total.
class ScopedTimer {
 public:
  explicit ScopedTimer(double& total_seconds) : total_seconds_(&total_seconds) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ~ScopedTimer() { *total_seconds_ += stopwatch_.seconds(); }

 private:
  double* total_seconds_;
  Stopwatch stopwatch_;
};

}  // namespace

Trainer::Trainer(DialogueSystem& system, std::size_t thread_count, RunListener* listener)
    : system_(&system),
      thread_count_(thread_count),
      listener_(listener),
      encoder_pretraining_count_(system.get_encoder_pretraining_count()),
      encoder_may_train_(system.encoder().trains() && system.agent().reads_features() &&
                         system.encoder().options().number("freeze") == 0),
      policy_awaits_corpus_(system.get_demonstration_count() > 0 ||
                            (system.agent().pretrains() && system.first_training_task().corpus(false) != nullptr)),
      schedule_(make_schedule(
          system, encoder_pretraining_count_ + system.get_demonstration_count() + system.get_expert_dialogue_count())),
      tasks_(system) {}

void Trainer::restore(const Checkpoint& checkpoint) {
  const std::vector<ActionSequence> dialogues = checkpoint.get_dialogues();
  if (dialogues.size() > system_->config().train) {
    throw BadInput("the checkpoint has {} training dialogues, but train is {}", dialogues.size(),
                   system_->config().train);
  }
  tasks_.restore(tasks_[schedule_.get_block(dialogues.empty() ? 0 : dialogues.size() - 1).task_index].learner(),
                 checkpoint.encoder_state, checkpoint.policy_state);
  TrainerState state = parse_trainer_state(checkpoint.log);
  log_ = std::move(state.log);
  for (std::size_t index = 0; index < state.encoder_turn_counts.size(); ++index) {
    tasks_.learners().at(index).encoder_turn_count = state.encoder_turn_counts[index];
  }
  policy_awaits_corpus_ =
      state.policy_awaits_corpus.value_or(policy_awaits_corpus_ && dialogues.size() <= encoder_pretraining_count_);

  // A checkpoint has only actions, so the turns come from simulating its dialogues again.
  const double logged_seconds = log_.dialogue_seconds;
  RecordedActions recorded(dialogues);
  collect_rollouts(&recorded, std::min(dialogues.size(), encoder_pretraining_count_));
  if (dialogues.size() > encoder_pretraining_count_) collect_demonstrations();
  while (records_.size() < dialogues.size()) {
    const TaskSchedule::Block block = schedule_.get_block(records_.size());
    if (!encoder_may_train_) tasks_[block.task_index].learner().buffer.clear();
    collect_rollouts(&recorded, std::min(dialogues.size(), block.end));
  }
  log_.dialogue_seconds = logged_seconds;
  if (!std::ranges::equal(records_, dialogues, {}, &DialogueRecord::actions)) {
    RecordedActions::throw_mismatch(system_->first_training_task());
  }
  if (is_finished()) tasks_.copy_state_to(*system_);
}

Checkpoint Trainer::make_checkpoint() const {
  TrainerState state{.log = log_, .policy_awaits_corpus = policy_awaits_corpus_};
  for (const Learner& learner : tasks_.learners()) state.encoder_turn_counts.push_back(learner.encoder_turn_count);
  const DialogueSystem& latest = *tasks_.active().system;
  Checkpoint checkpoint{.log = dump_trainer_state(state),
                        .encoder_state = latest.encoder().save(),
                        .policy_state = latest.agent().save()};
  for (const DialogueRecord& record : records_) checkpoint.add_dialogue(record.actions);
  return checkpoint;
}

void Trainer::run_iteration() {
  const std::size_t previous_count = records_.size();
  const Stopwatch stopwatch;
  const CpuStopwatch cpu_stopwatch;
  if (previous_count < encoder_pretraining_count_) {
    pretrain_encoder();
  } else if (policy_awaits_corpus_) {
    pretrain_policy();
  } else {
    train_policy();
  }
  log_.seconds += stopwatch.seconds();
  log_.cpu_seconds += cpu_stopwatch.seconds();

  // Only between updates, so that a validation curve changes nothing that is learned.
  const std::size_t interval = system_->config().eval_every;
  const bool validates = interval > 0 && (is_finished() || previous_count / interval < records_.size() / interval);
  if (validates || is_finished()) tasks_.copy_state_to(*system_);
  if (validates) validate();
}

void Trainer::validate() {
  const RunConfig& config = system_->config();
  const auto records =
      evaluate_policy(*system_, config.seed, Split::validation, config.validation, thread_count_, listener_);
  log_.validation_curve.push_back({records_.size(), compute_means(records)});
}

void Trainer::pretrain_encoder() {
  RandomActions random_actions;
  collect_rollouts(&random_actions,
                   std::min(encoder_pretraining_count_, records_.size() + RolloutCollector::env_count));
  const bool is_last =
      records_.size() == encoder_pretraining_count_ && tasks_.active().system->encoder().turns_until_update() > 0;
  if (is_last || is_encoder_update_due()) update_encoder();
}

void Trainer::pretrain_policy() {
  DialogueSystem& system = *tasks_.active().system;
  const Demonstrations demonstrations = collect_demonstrations();
  const ScopedTimer timer(log_.policy_seconds);
  const dg_corpus* task_corpus = system.task().corpus(false);
  log_.pretraining_curve = system.agent().pretrain(task_corpus != nullptr ? *task_corpus : demonstrations.corpus());
  record_metrics(log_.policy_curve, merge_metrics(log_.pretraining_curve));
  policy_awaits_corpus_ = false;
}

void Trainer::train_policy() {
  const TaskSchedule::Block block = schedule_.get_block(records_.size());
  Learner& learner = tasks_[block.task_index].learner();
  {
    const ScopedTimer timer(log_.policy_seconds);
    tasks_.activate(learner);
  }
  // Earlier dialogues are stored only while an encoder may still need them.
  if (learner.system->encoder().turns_until_update() == 0) encoder_may_train_ = false;
  if (!encoder_may_train_) learner.buffer.clear();
  const std::size_t first_new_dialogue = learner.buffer.dialogue_count();
  if (records_.size() < schedule_.begin) {
    collect_expert_dialogues();
  } else {
    collect_rollouts(nullptr, std::min(block.end, records_.size() + learner.system->agent().dialogues_per_update()));
  }

  const bool updates_encoder = encoder_may_train_ && is_encoder_update_due();
  if (updates_encoder) update_encoder();
  const ScopedTimer timer(log_.policy_seconds);
  updates_encoder && !learner.system->encoder().tracks() ? rebuild_policy() : update_policy(first_new_dialogue);
}

void Trainer::collect_rollouts(ActionSource* source, std::size_t end) {
  const ScopedTimer timer(log_.dialogue_seconds);
  const std::size_t begin = records_.size();
  TrainingTaskContext& context = tasks_[schedule_.get_block(begin).task_index];
  context.learner().buffer.set_encoder_trains(encoder_may_train_ || begin < encoder_pretraining_count_);
  context.collect_rollouts(source, {system_->config().seed, Split::training, begin, end}, thread_count_, records_);
}

Demonstrations Trainer::collect_demonstrations() {
  const ScopedTimer timer(log_.dialogue_seconds);
  const std::size_t end = encoder_pretraining_count_ + system_->get_demonstration_count();
  Demonstrations demonstrations(system_->first_training_task(),
                                {system_->config().seed, Split::training, records_.size(), end});
  records_.append_range(demonstrations.records());
  return demonstrations;
}

void Trainer::collect_expert_dialogues() {
  const Learner& learner = tasks_.active();
  const DialogueSystem& system = *learner.system;
  InferencePipeline pipeline(system.encoder(), system.agent(), RolloutCollector::env_count);
  ExpertActions expert(system.encoder().tracks() ? &pipeline : nullptr);
  collect_rollouts(&expert, schedule_.begin);
  if (!system.task().spec().is_multi_binary &&
      std::ranges::contains(learner.buffer.transitions().policy_actions, DG_NONE)) {
    system.task().plugin().throw_contract_error("named no action as the nearest to its expert's");
  }
}

bool Trainer::is_encoder_update_due() const {
  const Learner& learner = tasks_.active();
  const std::size_t required_turns = learner.system->encoder().turns_until_update();
  return required_turns > 0 && learner.buffer.turn_count() - learner.encoder_turn_count >= required_turns;
}

void Trainer::update_encoder() {
  const ScopedTimer timer(log_.encoder_seconds);
  Learner& learner = tasks_.active();
  const dg_training_turns turns = learner.buffer.get_training_turns(learner.encoder_turn_count);
  record_metrics(log_.encoder_curve, learner.system->encoder().train(turns));
  learner.encoder_turn_count = turns.count;
}

void Trainer::update_policy(std::size_t first_dialogue) {
  Agent& agent = tasks_.active().system->agent();
  tasks_.active().buffer.pass_to_agent(agent, first_dialogue);
  set_executor(agent, thread_count_);
  record_metrics(log_.policy_curve, agent.update());
}

// After the encoder has changed, the policy observes every stored dialogue again, with the new features.
void Trainer::rebuild_policy() {
  const auto replay_buffer = [&](Learner& learner) {
    const std::size_t first_dialogue = &learner == &tasks_.learners().front() ? encoder_pretraining_count_ : 0;
    if (learner.buffer.dialogue_count() == first_dialogue) return;
    tasks_.activate(learner);
    update_policy(first_dialogue);
  };
  Learner& current = tasks_.active();
  current.system->agent().forget();
  // A state is saved only after an update, so the learner that was cleared goes first.
  replay_buffer(current);
  for (Learner& other : tasks_.learners()) {
    if (&other != &current) replay_buffer(other);
  }
  tasks_.activate(current);
}

// Keeps the latest point of each window of dialogues, so that a result stays small.
void Trainer::record_metrics(std::vector<MetricPoint>& curve, MetricValues metrics) const {
  if (metrics.empty()) return;
  const std::size_t window_size = (system_->config().train / max_metric_points) + 1;
  if (!curve.empty() && curve.back().dialogues / window_size == records_.size() / window_size) curve.pop_back();
  curve.emplace_back(records_.size(), std::move(metrics));
}

TrainingResult Trainer::make_result() const {
  TrainingResult result = make_training_result(records_, log_);
  for (const std::string& task_id : system_->config().train_on) result.task_dialogues.emplace_back(task_id, 0);
  if (!result.task_dialogues.empty()) {
    for (std::size_t dialogue = 0; dialogue < records_.size(); ++dialogue) {
      ++result.task_dialogues[schedule_.get_block(dialogue).task_index].second;
    }
  }
  return result;
}

}  // namespace dialgym::host
