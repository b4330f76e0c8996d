#include "ppo.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "cloning.hpp"
#include "memory_limit/memory_limit.hpp"
#include "nn/mlp.hpp"
#include "rl/format_version.hpp"
#include "rl/policy_gradient.hpp"
#include "rl/returns.hpp"
#include "rl/warm_up.hpp"

namespace dialgym::ppo {
namespace {

constexpr std::uint32_t format_version = 1;

// Throws BadInput if two such networks would exceed the memory limit.
std::vector<std::size_t> get_layer_widths(const Config& config, std::size_t input_width, std::size_t output_width) {
  std::vector<std::size_t> widths(config.layers + 2, config.hidden);
  widths.front() = input_width;
  widths.back() = output_width;
  // The weights, their average, two moments and the cloned weights are saved. The gradient is not.
  const double parameter_floats = nn::count_mlp_parameters(widths) * ((5 * saved_state_overhead) + 1);
  const auto batch_floats =
      static_cast<double>(config.batch * (((config.layers + 2) * config.hidden) + (4 * output_width)));
  check_memory_limit(2 * sizeof(float) * (parameter_floats + batch_floats),
                     format_text("policy.hidden={} policy.layers={} policy.batch={} with {} inputs and {} outputs",
                                 config.hidden, config.layers, config.batch, input_width, output_width));
  return widths;
}

Network create_actor(const Config& config, const TaskSpec& task, const InputView& view,
                     const Distribution& distribution, Random& random) {
  const std::vector<float> logits = distribution.get_initial_logits();
  const std::optional<SubtaskView>& subtask_view = view.get_subtask_view();
  if (!subtask_view || !task.is_multi_binary)
    return {get_layer_widths(config, view.width(), logits.size()), nullptr, logits, random};
  const auto head = std::make_shared<const SharedHead>(task, *subtask_view, distribution.describe_logits());
  return {get_layer_widths(config, view.width(), head->get_mlp_output_count()), head,
          head->convert_initial_logits(logits), random};
}

// Moves the nonzero values to the front, without a branch.
Input compress_in_place(std::span<float> values, std::span<std::uint32_t> indices) {
  std::size_t count = 0;
  for (std::uint32_t index = 0; const float value : values) {
    indices[count] = index++;
    values[count] = value;
    count += value != 0 ? 1 : 0;
  }
  return {indices.first(count), values.first(count)};
}

// Splits the samples evenly, so that no step is taken on a few leftover turns.
void for_each_minibatch(auto samples, std::size_t max_batch_size, const auto& visit) {
  const std::size_t batch_count = (samples.size() + max_batch_size - 1) / max_batch_size;
  for (std::size_t index = 0; index < batch_count; ++index) {
    const std::size_t begin = index * samples.size() / batch_count;
    visit(samples.subspan(begin, ((index + 1) * samples.size() / batch_count) - begin));
  }
}

void run_epoch(auto& samples, std::size_t max_batch_size, Random& random, const auto& train) {
  random.shuffle(samples);
  for_each_minibatch(std::span(samples), max_batch_size, train);
}

}  // namespace

About Ppo::about() {
  return {.id = "ppo",
          .version = "1",
          .summary = "Proximal policy optimisation, for discrete and multi-binary actions with masks.",
          .options = Config::schema(),
          .presets = Config::list_presets(),
          .requirements = DG_CHOOSES_SETS};
}

Ppo::Ppo(const Setup& setup)
    : config_(setup.settings),
      features_(setup.input),
      view_(setup.task, setup.input, config_.top_values, config_.shares_weights),
      is_multi_binary_(setup.task.is_multi_binary),
      distribution_(make_distribution(setup.task, config_.initial_gate)),
      initial_logits_(distribution_->get_initial_logits()),
      random_(setup.seed),
      actor_(create_actor(config_, setup.task, view_, *distribution_, random_)),
      critic_(get_layer_widths(config_, view_.width(), 1), nullptr, std::array{0.0F}, random_),
      buffer_(config_.update_every, is_multi_binary_),
      expert_buffer_(config_.imitation.dialogue_count, is_multi_binary_) {}

// One row at a time, so that rounding does not depend on the batch.
void Ppo::act(const PolicyBatch& batch) const {
  std::vector<float> dense(view_.width());
  std::vector<std::uint32_t> indices(dense.size());
  Network::Activations activations;
  std::vector<std::int32_t> action;
  for (std::size_t index = 0; index < batch.count; ++index) {
    view_.write(row(batch.features, index), dense);
    const Input input = compress_in_place(dense, indices);
    actor_.forward(batch.exploring ? actor_.parameters() : actor_.averaged_parameters(), {&input, 1}, activations);
    Random random(batch.random_keys[index]);
    distribution_->sample(get_column(activations.get_outputs(), 0), row(batch.masks, index),
                          batch.exploring || !config_.greedy ? &random : nullptr, action);
    if (is_multi_binary_) {
      batch.choose_set(index, action);
    } else {
      batch.actions[index] = action.front();
    }
  }
}

std::vector<Input> Ppo::list_inputs(std::span<const Sample> samples) {
  return {std::from_range, samples | std::views::transform(&Sample::input)};
}

double Ppo::clone_minibatch(std::span<const Sample> samples, double averaging_rate) {
  const std::vector inputs = list_inputs(samples);
  const Network::Matrix& logits = actor_.forward(inputs);
  Network::Matrix gradient(logits.rows(), logits.cols());
  std::vector<float> unused_gradient(initial_logits_.size());
  double loss = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    loss -= distribution_
                ->evaluate(get_column(logits, index), initial_logits_, samples[index].mask, samples[index].action,
                           get_column(gradient, index), unused_gradient)
                .log_probability;
  }
  actor_.backward(inputs, gradient);
  actor_.step(-1 / static_cast<float>(samples.size()), config_.cloning_rate, averaging_rate);
  return loss;
}

std::vector<double> Ppo::clone_samples(std::vector<Sample>& samples, std::size_t epoch_count) {
  constexpr double averaging_horizon = 10;  // The average covers about the last tenth of the steps.
  std::vector<double> losses(epoch_count);
  double step_count = 0;
  for (double& loss : losses) {
    run_epoch(samples, config_.batch, random_, [&](auto minibatch) {
      loss += clone_minibatch(minibatch, averaging_horizon / (averaging_horizon + step_count++));
    });
    loss /= static_cast<double>(samples.size());
  }
  cloned_parameters_.assign_range(actor_.averaged_parameters());
  actor_.set_parameters(cloned_parameters_);
  return losses;
}

void Ppo::pretrain(const dg_corpus& corpus, Metrics metrics) {
  if (config_.cloning_epochs == 0) return;
  const Rollout turns = convert_corpus(corpus, features_, view_, is_multi_binary_);
  if (turns.episode.size() == 0) return;
  const std::vector<std::uint8_t> mask(initial_logits_.size(), 1);
  std::vector<Sample> samples;
  samples.reserve(turns.episode.size());
  for (std::size_t step = 0; step < turns.episode.size(); ++step)
    samples.emplace_back(turns.episode.get_row(step), mask, turns.get_action(step));
  actor_.ignore_unused_inputs(list_inputs(samples));
  for (const double loss : clone_samples(samples, config_.cloning_epochs)) metrics.record("cloning_loss", loss);
}

// The critic fits the expert's returns too, but in fewer passes, since they are noisier than its actions.
void Ppo::imitate_expert(Metrics metrics) {
  constexpr std::size_t critic_epochs = 2;
  std::vector<Sample> samples = compute_returns_and_advantages(expert_buffer_, 1);
  if (samples.empty()) return;
  metrics.record("imitation_loss", clone_samples(samples, config_.imitation.epochs).back());
  for (std::size_t epoch = 0; epoch < critic_epochs; ++epoch) {
    run_epoch(samples, config_.batch, random_, [&](auto minibatch) {
      const std::vector inputs = list_inputs(minibatch);
      Network::Matrix errors = critic_.forward(inputs);
      for (Eigen::Index column = 0; const Sample& sample : minibatch) errors(0, column++) -= sample.value_target;
      critic_.backward(inputs, errors);
      critic_.step(1 / static_cast<float>(minibatch.size()), config_.rate, 1);
    });
  }
  expert_buffer_.clear();
  has_imitated_expert_ = true;
}

void Ppo::observe(const Dialogues& dialogues) {
  ActionIterator chosen = dialogues.chosen_actions.begin();
  for (std::size_t dialogue = 0; dialogue < dialogues.count; ++dialogue) {
    // After forget(), the expert's dialogues come again, and must not undo what has been learned since.
    const bool is_expert = config_.imitation.is_expert_dialogue(dialogue_count_++);
    if (!is_expert || !has_imitated_expert_)
      (is_expert ? expert_buffer_ : buffer_).add(dialogues, dialogue, chosen, view_);
    if (is_multi_binary_) std::advance(chosen, dialogues.offsets[dialogue + 1] - dialogues.offsets[dialogue]);
  }
  for (const float reward : dialogues.rewards) max_abs_reward_ = std::max(max_abs_reward_, std::abs(reward));
}

std::vector<Ppo::Sample> Ppo::compute_returns_and_advantages(const RolloutBuffer& buffer, double lambda) {
  std::vector<Sample> samples;
  for (const Rollout& rollout : buffer.rollouts()) {
    for (std::size_t step = 0; step < rollout.episode.size(); ++step)
      samples.emplace_back(rollout.episode.get_row(step), rollout.episode.get_mask(step), rollout.get_action(step));
  }
  std::vector<float> values;
  for_each_minibatch(std::span(samples), config_.batch, [&](auto minibatch) {
    values.append_range(std::span(critic_.forward(list_inputs(minibatch)).data(), minibatch.size()));
  });
  const double cost_scale = rl::compute_linear_warm_up(dialogue_count_, config_.warm_up);
  const auto discount = static_cast<float>(is_multi_binary_ ? config_.set_discount : config_.discount);
  std::vector<float> rewards;
  for (std::size_t index = 0; const Rollout& rollout : buffer.rollouts()) {
    const rl::Episode<std::uint32_t>& episode = rollout.episode;
    rewards.clear();
    for (std::size_t step = 0; step < episode.size(); ++step) {
      rewards.push_back(static_cast<float>(rl::scale_cost(episode.rewards, step, cost_scale)) /
                        (max_abs_reward_ > 0 ? max_abs_reward_ : 1));
    }
    const std::vector traces(episode.size(), static_cast<float>(lambda));
    for (const float advantage : rl::compute_advantages(rewards, std::span(values).subspan(index), traces, discount)) {
      samples[index].advantage = advantage;
      samples[index].value_target = values[index] + advantage;
      ++index;
    }
  }
  return samples;
}

// The actor has not changed since it played these dialogues, so it still gives their old probabilities.
void Ppo::compute_old_probabilities(std::span<Sample> samples) {
  const std::size_t logit_count = initial_logits_.size();
  reference_logits_.resize(std::ssize(initial_logits_), cloned_parameters_.empty() ? 0 : std::ssize(samples));
  Network::Activations cloned;
  std::vector<float> unused_gradients(2 * logit_count);
  for_each_minibatch(samples, config_.batch, [&](auto minibatch) {
    const std::vector inputs = list_inputs(minibatch);
    const auto first = static_cast<std::size_t>(minibatch.data() - samples.data());
    if (!cloned_parameters_.empty()) {
      actor_.forward(cloned_parameters_, inputs, cloned);
      reference_logits_.middleCols(static_cast<Eigen::Index>(first), std::ssize(inputs)) =
          static_cast<float>(config_.reference_scale) * cloned.get_outputs();
    }
    const Network::Matrix& logits = actor_.forward(inputs);
    for (std::size_t index = 0; Sample& sample : minibatch) {
      sample.reference =
          cloned_parameters_.empty() ? initial_logits_ : Logits(get_column(reference_logits_, first + index));
      sample.old_log_probability =
          distribution_
              ->evaluate(get_column(logits, index++), sample.reference, sample.mask, sample.action,
                         std::span(unused_gradients).first(logit_count), std::span(unused_gradients).last(logit_count))
              .log_probability;
    }
  });
}

// The loss is the mean of -(clipped objective) + entropy weight · divergence + value_weight · (value - target)².
void Ppo::train_minibatch(std::span<const Sample> samples, Statistics& statistics) {
  constexpr float max_log_ratio = 5;
  const auto count = static_cast<float>(samples.size());
  const double decay = config_.half_life / (config_.half_life + static_cast<double>(dialogue_count_));
  const auto entropy_weight = static_cast<float>((is_multi_binary_ ? config_.set_entropy : config_.entropy) * decay);

  const std::vector inputs = list_inputs(samples);
  Eigen::ArrayXf advantages(samples.size());
  std::ranges::transform(samples, advantages.begin(), &Sample::advantage);
  advantages -= advantages.mean();
  advantages /= config_.advantage_scale > 0 ? static_cast<float>(config_.advantage_scale)
                                            : std::sqrt(advantages.square().mean()) + 1e-8F;

  const Network::Matrix& logits = actor_.forward(inputs);
  const Network::Matrix& values = critic_.forward(inputs);
  Network::Matrix logit_gradient(logits.rows(), logits.cols());
  Network::Matrix value_gradient(1, values.cols());
  Network::Matrix divergence_gradient(logits.rows(), 1);
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const Sample& sample = samples[index];
    const auto column = static_cast<Eigen::Index>(index);
    const auto [log_probability, divergence] =
        distribution_->evaluate(get_column(logits, index), sample.reference, sample.mask, sample.action,
                                get_column(logit_gradient, index), get_column(divergence_gradient, 0));
    const float ratio = std::exp(std::min(log_probability - sample.old_log_probability, max_log_ratio));
    const float slope = rl::get_clipped_objective_slope(ratio, advantages[column], config_.clip);
    logit_gradient.col(column) =
        -((slope * ratio * logit_gradient.col(column)) - (entropy_weight * divergence_gradient.col(0))) / count;
    const float value_error = values(0, column) - sample.value_target;
    value_gradient(0, column) = 2 * static_cast<float>(config_.value_weight) * value_error / count;
    statistics.divergence += divergence;
    statistics.squared_value_error += value_error * value_error;
    statistics.clipped_count += std::abs(ratio - 1) > config_.clip ? 1 : 0;
  }
  const float norm = std::sqrt(actor_.backward(inputs, logit_gradient) + critic_.backward(inputs, value_gradient));
  // Early on the average must not stay with the untrained weights.
  const double averaging_rate =
      std::max(config_.averaging,
               static_cast<double>(config_.update_every) / static_cast<double>(config_.update_every + dialogue_count_));
  const float gradient_scale = std::min(1.0F, static_cast<float>(config_.max_gradient_norm) / (norm + 1e-6F));
  actor_.step(gradient_scale, config_.rate * config_.actor_rate_factor * decay, averaging_rate);
  critic_.step(gradient_scale, config_.rate * decay, averaging_rate);
}

void Ppo::update(Metrics metrics) {
  imitate_expert(metrics);
  std::vector<Sample> samples = compute_returns_and_advantages(buffer_, config_.lambda);
  if (samples.empty()) return;
  compute_old_probabilities(samples);
  Statistics statistics;
  for (std::size_t epoch = 0; epoch < config_.epochs; ++epoch) {
    run_epoch(samples, config_.batch, random_, [&](auto minibatch) { train_minibatch(minibatch, statistics); });
  }
  const auto count = static_cast<double>(samples.size() * config_.epochs);
  metrics.record("divergence", statistics.divergence / count);
  metrics.record("value_loss", statistics.squared_value_error / count);
  metrics.record("clip_fraction", statistics.clipped_count / count);
  buffer_.clear();
}

// The weights stay: an encoder's features change little from one of its updates to the next.
void Ppo::forget() {
  buffer_.clear();
  expert_buffer_.clear();
  dialogue_count_ = 0;
}

void Ppo::save(Writer& writer) const {
  writer.value(format_version);
  writer.value(random_);
  writer.value(dialogue_count_);
  writer.value(max_abs_reward_);
  actor_.save(writer);
  critic_.save(writer);
  writer.value(static_cast<std::uint8_t>(has_imitated_expert_));
  writer.value(static_cast<std::uint8_t>(!cloned_parameters_.empty()));
  writer.array(cloned_parameters_);
}

void Ppo::load(Reader& reader) {
  rl::read_format_version(reader, format_version);
  random_ = reader.value<Random>();
  dialogue_count_ = reader.value<std::uint64_t>();
  max_abs_reward_ = reader.value<float>();
  if (!std::isfinite(max_abs_reward_)) throw BadInput("the saved policy has a reward scale that is not finite");
  actor_.load(reader);
  critic_.load(reader);
  has_imitated_expert_ = reader.value<std::uint8_t>() != 0;
  cloned_parameters_.resize(reader.value<std::uint8_t>() != 0 ? actor_.parameters().size() : 0);
  reader.array_into(cloned_parameters_);
  if (!std::ranges::all_of(cloned_parameters_, [](float value) { return std::isfinite(value); }))
    throw BadInput("the saved policy has cloned weights that are not finite");
}

}  // namespace dialgym::ppo
