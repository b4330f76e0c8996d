#include "q_learner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "rl/format_version.hpp"
#include "rl/returns.hpp"

namespace dialgym::q_learning {
namespace {

// Format 1 has only the number of episodes where format 2 has the warm-up's state.
constexpr std::uint32_t format_version = 2;
// Targets are computed for this many batches at a time: enough episodes to shuffle, and few enough not to go stale.
constexpr std::size_t batches_per_round = 8;

// Falls from 1 as `episode_count` grows, and is 1/2 when that equals `half_life`.
double compute_decay(double half_life, std::uint64_t episode_count) {
  return half_life / (half_life + static_cast<double>(episode_count));
}

}  // namespace

QLearner::QLearner(const Setup& setup, std::unique_ptr<const Strategy> strategy)
    : config_(setup.settings),
      strategy_(std::move(strategy)),
      view_(setup.input, config_.top_values),
      action_count_(setup.task.actions.size()),
      input_width_(view_.width() + (config_.previous_action ? action_count_ : 0) + strategy_->extra_feature_count()),
      kind_log_prior_(rl::compute_kind_log_prior(setup.task)),
      random_(setup.seed),
      warm_up_(config_.warm_up, action_count_),
      network_(config_, input_width_, strategy_->value_count(), random_()),
      training_network_(network_.freeze(QNetwork::Copy::learning)),
      evaluation_network_(training_network_) {}

void QLearner::write_input(std::span<const float> features, std::int32_t previous_action,
                           std::span<float> input) const {
  std::ranges::fill(input, 0.0F);
  view_.write(features, features, input);
  if (config_.previous_action && previous_action >= 0) {
    input[view_.width() + static_cast<std::size_t>(previous_action)] = 1;
  }
  strategy_->write_extra_features(features, input.last(strategy_->extra_feature_count()));
}

void QLearner::act(const PolicyBatch& batch) const {
  std::vector<float> input(input_width_);
  std::vector<float> values(strategy_->value_count());
  const double exploration_decay = batch.exploring ? compute_decay(config_.cooling, warm_up_.get_age()) : 0;
  const auto log_prior = warm_up_.has_restarted() ? std::span(kind_log_prior_) : std::span<const double>();
  for (std::size_t index = 0; index < batch.count; ++index) {
    write_input(row(batch.features, index), batch.previous_actions[index], input);
    (batch.exploring ? training_network_ : evaluation_network_).forward(input, values);
    rl::ActionSampler sampler{exploration_decay * config_.epsilon, exploration_decay * config_.temperature,
                              Random(batch.random_keys[index])};
    const Decision decision{values, std::span(input).last(strategy_->extra_feature_count()), row(batch.masks, index),
                            batch.previous_actions[index], log_prior};
    batch.actions[index] = static_cast<std::int32_t>(strategy_->select_action(decision, sampler));
  }
}

std::vector<float> QLearner::get_q_values(std::span<const float> features, std::int32_t previous_action) const {
  std::vector<float> input(input_width_);
  std::vector<float> values(strategy_->value_count());
  write_input(features, previous_action, input);
  evaluation_network_.forward(input, values);
  for (float& value : values) value *= static_cast<float>(max_abs_return_);
  return values;
}

void QLearner::observe(const Dialogues& dialogues) {
  std::vector<float> input(input_width_);
  const std::vector<float> zeros(input_width_);
  for (std::size_t index = 0; index < dialogues.count; ++index) {
    Episode episode{.row_width = input_width_, .mask_width = action_count_};
    for (std::size_t turn = dialogues.offsets[index]; turn < dialogues.offsets[index + 1]; ++turn) {
      write_input(row(dialogues.features, turn), episode.size() == 0 ? std::int32_t{DG_NONE} : episode.actions.back(),
                  input);
      episode.add_dense_step(input, zeros, row(dialogues.masks, turn), dialogues.actions[turn],
                             dialogues.rewards[turn]);
    }
    const double episode_return = std::ranges::fold_left(episode.rewards, 0.0, std::plus{});
    max_abs_return_ = std::max(max_abs_return_, std::abs(episode_return));
    pending_replay_steps_ += config_.replays * static_cast<double>(episode.size());
    warm_up_.observe(dialogues, index);
    replay_buffer_.add(episode);
    while (replay_buffer_.step_count() > config_.capacity && replay_buffer_.episode_count() > 1) {
      replay_buffer_.evict_oldest();
    }
  }
  // After an encoder's update all dialogues are observed again. Evicted ones must not add to the replay.
  const double max_pending_steps = config_.replays * static_cast<double>(replay_buffer_.step_count());
  pending_replay_steps_ = std::min(pending_replay_steps_, max_pending_steps + static_cast<double>(config_.batch));
}

std::vector<float> QLearner::normalise_rewards(const Episode& episode) const {
  const double cost_scale = warm_up_.get_cost_scale();
  const double reward_scale = max_abs_return_ > 0 ? max_abs_return_ : 1;
  std::vector<float> rewards(episode.size());
  for (std::size_t step = 0; step < episode.size(); ++step) {
    rewards[step] = static_cast<float>(rl::scale_cost(episode.rewards, step, cost_scale) / reward_scale);
  }
  return rewards;
}

double QLearner::train_on_replay(std::size_t min_steps) {
  std::vector<std::size_t> ages;
  const std::vector<const Episode*> episodes = replay_buffer_.sample(min_steps, [&] {
    const double relative_age = std::pow(random_.uniform(), config_.recency);
    return ages.emplace_back(
        static_cast<std::size_t>(relative_age * static_cast<double>(replay_buffer_.episode_count())));
  });
  std::size_t step_count = 0;
  for (const Episode* episode : episodes) step_count += episode->size();
  const std::size_t width = strategy_->value_count();
  Examples examples{std::vector<float>(step_count * input_width_), std::vector<float>(step_count * width),
                    std::vector<float>(step_count * width)};
  const Rows<float> inputs(examples.inputs.data(), step_count, input_width_);
  for (std::size_t next = 0; const Episode* episode : episodes) {
    for (std::size_t step = 0; step < episode->size(); ++step) episode->scatter_row(step, row(inputs, next++));
  }
  const std::vector<float> online_values = network_.compute_values(QNetwork::Copy::learning, examples.inputs);
  const std::vector<float> target_network_values = network_.compute_values(QNetwork::Copy::averaged, examples.inputs);
  for (std::size_t first = 0; const auto [episode, age] : std::views::zip(episodes, ages)) {
    const std::size_t count = episode->size();
    const auto slice_rows = [&](auto* rows, std::size_t columns) {
      return Rows<std::remove_pointer_t<decltype(rows)>>(rows + (first * columns), count, columns);
    };
    const std::vector<float> rewards = normalise_rewards(*episode);
    const EpisodeBatch batch{config_.discount,
                             config_.lambda,
                             strategy_->extra_feature_count(),
                             slice_rows(examples.inputs.data(), input_width_),
                             slice_rows(online_values.data(), width),
                             slice_rows(target_network_values.data(), width),
                             Rows<const std::uint8_t>(episode->masks.data(), count, action_count_),
                             episode->actions,
                             rewards,
                             slice_rows(examples.targets.data(), width),
                             slice_rows(examples.weights.data(), width)};
    strategy_->compute_targets(batch);
    if (config_.imitation.is_expert_dialogue(warm_up_.episode_count() - 1 - age)) {
      strategy_->add_margin_targets(batch, config_.margin);
    }
    first += count;
  }
  std::vector<std::int64_t> order(step_count);
  std::ranges::iota(order, 0);
  random_.shuffle(order);
  return network_.fit(examples, order, config_.rate * compute_decay(config_.rate_decay, warm_up_.episode_count()));
}

void QLearner::update(Metrics metrics) {
  if (config_.imitation.is_expert_dialogue(warm_up_.episode_count() - 1)) {
    pending_replay_steps_ = static_cast<double>(config_.imitation.epochs * replay_buffer_.step_count());
  }
  const auto batches = static_cast<std::size_t>(pending_replay_steps_) / config_.batch;
  if (batches == 0 || replay_buffer_.step_count() == 0) return;
  pending_replay_steps_ -= static_cast<double>(batches * config_.batch);
  double loss = 0;
  for (std::size_t finished_batches = 0; finished_batches < batches; finished_batches += batches_per_round) {
    const std::size_t count = std::min(batches_per_round, batches - finished_batches);
    loss += train_on_replay(count * config_.batch) * static_cast<double>(count);
  }
  metrics.record("loss", loss / static_cast<double>(batches));
  update_inference_networks();
}

// The weights stay: an encoder's features change little from one of its updates to the next.
void QLearner::forget() {
  replay_buffer_.clear();
  warm_up_.reset();
  pending_replay_steps_ = 0;
}

void QLearner::update_inference_networks() {
  training_network_ = network_.freeze(QNetwork::Copy::learning);
  evaluation_network_ = network_.freeze(QNetwork::Copy::averaged);
}

void QLearner::save(Writer& writer) const {
  writer.value(format_version);
  writer.value(random_);
  warm_up_.save(writer);
  writer.value(pending_replay_steps_);
  writer.value(max_abs_return_);
  network_.save(writer);
  save_replay_buffer(writer, replay_buffer_);
}

void QLearner::load(Reader& reader) {
  const std::uint32_t version = rl::read_format_version(reader, format_version);
  random_ = reader.value<Random>();
  if (version == 1) {
    warm_up_.load_episode_count(reader);
  } else {
    warm_up_.load(reader);
  }
  pending_replay_steps_ = reader.value<double>();
  max_abs_return_ = reader.value<double>();
  const bool is_after_update = pending_replay_steps_ >= 0 && pending_replay_steps_ < static_cast<double>(config_.batch);
  if (!is_after_update) {
    throw BadInput("the saved state is damaged: {} replay steps are pending; expected fewer than policy.batch = {}",
                   pending_replay_steps_, config_.batch);
  }
  network_.load(reader);
  replay_buffer_ = load_replay_buffer(reader, input_width_, action_count_);
  update_inference_networks();
}

}  // namespace dialgym::q_learning
