#include "session_envs.hpp"

#include <algorithm>
#include <utility>

namespace dialgym::host::sessions {
namespace {

// An index must fit in 32 bits.
ActionView to_action(const Command& command) {
  if (const auto* index = std::get_if<std::int64_t>(&command)) return static_cast<std::int32_t>(*index);
  if (const auto* act = std::get_if<std::string>(&command)) return std::string_view(*act);
  return ActionSet(std::get<std::vector<std::int32_t>>(command));
}

void validate_seeds(std::span<const Command> commands, const ResetSeeds& seeds, const EpisodeScheduler& scheduler) {
  if (!seeds.batch_seed && !seeds.env_seeds) return;
  if (scheduler.is_scored()) throw RequestError("forbidden", "seed and seeds are not allowed in a scored session");
  if (seeds.env_seeds && seeds.env_seeds->size() != commands.size()) {
    throw RequestError("wrong_length", "seeds has {} entries, expected one for each of {} environments",
                       seeds.env_seeds->size(), commands.size());
  }
  if (std::ranges::none_of(commands, [](const Command& command) { return command == reset_command; }))
    throw RequestError("bad_request", "seed and seeds apply to resets, and this step has none");
}

}  // namespace

void replay_dialogue(const EnvInstance& source, Environment& scratch) {
  scratch.reset(source.script().seed);
  for (const ActionView action : source.record().actions) scratch.step(action);
}

SessionEnvs::SessionEnvs(const Task& task, const Encoder* encoder, std::size_t env_count, Autoreset autoreset,
                         std::size_t thread_count, const TextInterface* text)
    : autoreset_(autoreset),
      wastes_masked_(task.options().text("on_masked") == "waste"),
      width_(encoder != nullptr ? encoder->features().width : task.spec().observation.width),
      envs_(task, env_count, thread_count),
      storage_(task.spec(), env_count),
      started_(env_count),
      text_(text),
      text_dialogues_(text != nullptr ? env_count : 0) {
  outcomes_.rewards.resize(env_count);
  outcomes_.failures.resize(env_count, DG_NONE);
  for (auto* flags : {&outcomes_.done, &outcomes_.success, &outcomes_.running}) flags->resize(env_count);
  outcomes_.tool_errors.resize(text_dialogues_.size());
  outcomes_.turn_counts.resize(text_dialogues_.size());
  if (encoder != nullptr) {
    batch_encoder_.emplace(*encoder, env_count);
    features_.resize(env_count * width_);
  }
}

// The passes over a batch read `outcomes_.running`, since the instances of a large batch are not in the cache.
bool SessionEnvs::needs_reset(std::size_t env_index, const Command& command) const {
  return command == reset_command || (outcomes_.running[env_index] == 0 && autoreset_ == Autoreset::next_step &&
                                      command != no_op_command && started(env_index));
}

void SessionEnvs::validate_step(std::span<const Command> commands, const ResetSeeds& seeds,
                                const EpisodeScheduler& scheduler) const {
  if (commands.size() != size()) {
    throw RequestError("wrong_length", "actions has {} entries, expected one for each of {} environments",
                       commands.size(), size());
  }
  for (std::size_t env_index = 0; env_index < commands.size(); ++env_index) {
    const Command& command = commands[env_index];
    const bool is_running = outcomes_.running[env_index] != 0;
    if (command == reset_command && is_running && scheduler.is_scored()) {
      throw RequestError("forbidden", "environment {} is in a test dialogue, which must be played to its end",
                         env_index);
    }
    if (command == no_op_command || needs_reset(env_index, command)) continue;
    if (!is_running) {
      throw RequestError("not_running", "environment {} is not running a dialogue; reset it first", env_index);
    }
    validate_action(env_index, command);
  }
  validate_seeds(commands, seeds, scheduler);
}

void SessionEnvs::validate_action(std::size_t env_index, const Command& command) const {
  if (text_ != nullptr) {
    if (std::holds_alternative<std::string>(command)) return;
    throw RequestError("bad_action", "environment {}: action_mode text takes a tool call as JSON text", env_index);
  }
  const auto* index = std::get_if<std::int64_t>(&command);
  if (index != nullptr && (*index < 0 || std::cmp_greater_equal(*index, action_count()))) {
    throw RequestError("bad_action", "environment {}: action index {} is out of range 0..{}", env_index, *index,
                       action_count() - 1);
  }
  if (index != nullptr && (wastes_masked_ || storage_.buffers().masks[env_index, *index] != 0)) return;
  if (const auto error = envs_[env_index].find_action_error(to_action(command))) {
    throw RequestError(index != nullptr ? "masked_action" : "bad_action", "environment {}: {}", env_index, *error);
  }
}

void SessionEnvs::step(std::span<const Command> commands, const ResetSeeds& seeds, EpisodeScheduler& scheduler,
                       std::span<float> observations) {
  final_observations_.clear();
  final_masks_.clear();
  queue_commands(commands, seeds, scheduler);
  StepBuffers buffers = storage_.buffers();
  const bool writes_every_row = queue_.size() == size();
  if (!writes_every_row) restore_observations();
  // Without autoreset, most steps are followed by a partial reset, which needs the stored rows.
  is_storage_stale_ = writes_every_row && !observations.empty() && !batch_encoder_ && autoreset_ != Autoreset::disabled;
  if (is_storage_stale_) buffers.observations = Rows<float>(observations.data(), size(), width_);
  execute_queue(
      {buffers.observations, buffers.masks, outcomes_.rewards, outcomes_.done, outcomes_.success, outcomes_.failures});
  for (std::size_t env_index = 0; env_index < text_dialogues_.size(); ++env_index) {
    outcomes_.turn_counts[env_index] = static_cast<std::int32_t>(envs_[env_index].record().actions.size());
  }

  for (std::size_t env_index = 0; env_index < commands.size(); ++env_index) {
    if (outcomes_.done[env_index] == 0) continue;
    outcomes_.running[env_index] = 0;
    scheduler.record_episode(env_index, envs_[env_index].record());
    if (autoreset_ != Autoreset::same_step) continue;
    final_observations_.append_range(is_storage_stale_ ? row(buffers.observations, env_index) : observation(env_index));
    final_masks_.append_range(mask(env_index));
    queue_reset(env_index, scheduler.schedule_next(env_index));
  }
  if (!queue_.empty()) execute_queue(buffers);  // The outcomes stay those of the dialogues that ended.
  if (!observations.empty() && !is_storage_stale_) copy_observations(observations);
}

void SessionEnvs::queue_commands(std::span<const Command> commands, const ResetSeeds& seeds,
                                 EpisodeScheduler& scheduler) {
  std::ranges::fill(outcomes_.tool_errors, 0);
  for (std::size_t env_index = 0; env_index < commands.size(); ++env_index) {
    const Command& command = commands[env_index];
    if (command == reset_command) {
      if (seeds.batch_seed) scheduler.reseed(env_index, get_env_seed(*seeds.batch_seed, env_index));
      if (const auto seed = seeds.env_seeds ? (*seeds.env_seeds)[env_index] : std::nullopt)
        scheduler.reseed(env_index, *seed);
    }
    if (needs_reset(env_index, command)) {
      queue_reset(env_index, scheduler.schedule_next(env_index));
    } else if (text_ != nullptr && command != no_op_command) {
      queue_tool_call(env_index, std::get<std::string>(command));
    } else if (command != no_op_command) {
      queue_.emplace_back(env_index, to_action(command));
    }
  }
  if (queue_.size() == size()) return;
  std::ranges::fill(outcomes_.rewards, 0.0F);
  std::ranges::fill(outcomes_.failures, DG_NONE);
  for (auto* flags : {&outcomes_.done, &outcomes_.success}) std::ranges::fill(*flags, 0);
}

void SessionEnvs::queue_tool_call(std::size_t env_index, std::string_view call) {
  TextDialogue& dialogue = text_dialogues_[env_index];
  if (const auto act = dialogue.execute_call(*text_, envs_[env_index], call)) queue_.emplace_back(env_index, *act);
  outcomes_.tool_errors[env_index] = dialogue.has_error() ? 1 : 0;
}

void SessionEnvs::queue_reset(std::size_t env_index, std::optional<std::uint64_t> seed) {
  if (!seed) return;
  queue_.emplace_back(env_index, Reset{*seed});
  started_[env_index] = outcomes_.running[env_index] = 1;
  if (batch_encoder_) batch_encoder_->begin(env_index);
}

// An encoder may have a memory, so it sees each turn exactly once.
void SessionEnvs::execute_queue(const StepBuffers& output) {
  envs_.step(queue_, output);
  if (batch_encoder_) {
    for (const EnvCommand& command : queue_) {
      batch_encoder_->add(command.env_index, envs_[command.env_index], output.get_view(command.env_index));
    }
    const Rows<const float> features = batch_encoder_->run();
    for (std::size_t index = 0; index < queue_.size(); ++index) {
      std::ranges::copy(row(features, index), &features_[queue_[index].env_index * width_]);
    }
  }
  if (text_ != nullptr) {
    for (const EnvCommand& command : queue_)
      text_dialogues_[command.env_index].observe(*text_, envs_[command.env_index]);
  }
  queue_.clear();
}

// The caller may have changed or freed its buffer, so the dialogues are simulated again.
void SessionEnvs::restore_observations() {
  if (!is_storage_stale_) return;
  Environment scratch(task());
  for (std::size_t env_index = 0; env_index < size(); ++env_index) {
    replay_dialogue(envs_[env_index], scratch);
    std::ranges::copy(scratch.observation(), row(storage_.buffers().observations, env_index).begin());
  }
  is_storage_stale_ = false;
}

void SessionEnvs::copy_observations(std::span<float> observations) {
  restore_observations();
  std::copy_n(observation(0).data(), observations.size(), observations.data());
}

std::span<const float> SessionEnvs::observation(std::size_t row_index) const {
  if (row_index >= size()) return std::span(final_observations_).subspan((row_index - size()) * width_, width_);
  if (batch_encoder_) return std::span(features_).subspan(row_index * width_, width_);
  return row(storage_.buffers().observations, row_index);
}

std::span<const std::uint8_t> SessionEnvs::mask(std::size_t row_index) const {
  if (row_index < size()) return row(storage_.buffers().masks, row_index);
  return std::span(final_masks_).subspan((row_index - size()) * action_count(), action_count());
}

void SessionEnvs::save(Writer& writer) const {
  writer.array(started_);
  for (std::size_t env_index = 0; env_index < size(); ++env_index) {
    if (!started(env_index)) continue;
    writer.value(envs_[env_index].script().seed);
    writer.array(envs_[env_index].chosen_actions().words());
  }
  for (const TextDialogue& dialogue : text_dialogues_) dialogue.save(writer);
  if (!batch_encoder_) return;
  for (std::size_t env_index = 0; env_index < size(); ++env_index)
    writer.array(envs_[env_index].record().actions.words());
  writer.array(features_);
  writer.array(batch_encoder_->memory());
}

void SessionEnvs::load(Reader& reader) {
  reader.array_into(started_);
  std::vector<ActionSequence> dialogues(size());
  std::vector<ActionIterator> next_actions;
  for (std::size_t env_index = 0; env_index < size(); ++env_index) {
    if (started(env_index)) {
      queue_reset(env_index, reader.value<std::uint64_t>());
      dialogues[env_index] = ActionSequence::from_words(reader.array<std::int32_t>());
    }
    next_actions.push_back(dialogues[env_index].begin());
  }
  while (!queue_.empty()) {
    execute_queue(storage_.buffers());
    for (std::size_t env_index = 0; env_index < size(); ++env_index) {
      outcomes_.running[env_index] = envs_[env_index].running() ? 1 : 0;
      if (next_actions[env_index] == dialogues[env_index].end()) continue;
      queue_.emplace_back(env_index, *next_actions[env_index]);
      ++next_actions[env_index];
    }
  }
  for (TextDialogue& dialogue : text_dialogues_) dialogue.load(reader);
  if (!batch_encoder_) return;
  // An encoder's rounding may depend on its batch, which the simulation above did not reproduce.
  for (std::size_t env_index = 0; env_index < size(); ++env_index) {
    if (!std::ranges::equal(reader.array<std::int32_t>(), envs_[env_index].record().actions.words())) {
      throw BadInput("cannot copy environment {}: its encoder tracks another belief when the dialogue is repeated",
                     env_index);
    }
  }
  reader.array_into(features_);
  reader.array_into(batch_encoder_->memory());
}

}  // namespace dialgym::host::sessions
