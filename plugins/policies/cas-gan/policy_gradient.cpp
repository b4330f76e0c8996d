#include "policy_gradient.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/ops/cat.h>

#include "rl/policy_gradient.hpp"

namespace dialgym::cas_gan {

using nn::concatenate_lists;

namespace {

// The mean squared error from the λ-returns, which are `values` plus `advantages`.
Tensor compute_value_loss(const Tensor& values, const Tensor& advantages) {
  return values.sub(values.detach().add(advantages)).square().mean();
}

}  // namespace

Tensor compute_clipped_loss(const Tensor& ratios, const Tensor& advantages, double clip, const Backend& backend) {
  std::vector<float> slopes = nn::to_vector(advantages);
  for (auto [slope, ratio] : std::views::zip(slopes, nn::to_vector(ratios)))
    slope = rl::get_clipped_objective_slope(ratio, slope, clip);
  return ratios.mul(backend.wrap_floats(slopes, {std::ssize(slopes)}).clone()).mean().neg();
}

PolicyGradientTrainer::PolicyGradientTrainer(const PolicyGradientConfig& config, const Generator& generator,
                                             Actor& actor, Backend& backend)
    : config_(config),
      generator_(&generator),
      actor_(&actor),
      backend_(&backend),
      baseline_(backend, {actor.input_width(), actor.hidden_width(), actor.hidden_width(), 1}, nn::Activation::relu),
      parameters_(
          concatenate_lists(concatenate_lists(actor.parameters(), baseline_.parameters()), generator.parameters())),
      optimiser_(concatenate_lists(actor.parameters(), baseline_.parameters())),
      generator_optimiser_(generator.parameters()) {
  baseline_.output_weights().detach().zero_();
}

void PolicyGradientTrainer::observe(const Dialogues& dialogues) {
  for (std::size_t dialogue = 0; dialogue < dialogues.count && accepts_dialogues(); ++dialogue) {
    Episode episode;
    for (std::size_t turn = dialogues.offsets[dialogue]; turn < dialogues.offsets[dialogue + 1]; ++turn) {
      actor_->summary().append(row(dialogues.features, turn), episode.actions.size(), episode.summaries);
      const std::size_t action = episode.masks.size() + static_cast<std::size_t>(dialogues.actions[turn]);
      episode.masks.append_range(row(dialogues.masks, turn));
      episode.masks.at(action) = 1;  // A handcrafted policy's demonstration ignores the mask.
      episode.actions.push_back(dialogues.actions[turn]);
      episode.rewards.push_back(dialogues.rewards[turn]);
      max_abs_reward_ = std::max(max_abs_reward_, std::abs(dialogues.rewards[turn]));
    }
    replay_buffer_.add(episode);
    ++dialogue_count_;
    while (!is_imitating() && replay_buffer_.episode_count() > std::max(config_.replay, config_.update_every)) {
      replay_buffer_.evict_oldest();
    }
  }
}

bool PolicyGradientTrainer::has_new_dialogues() const {
  return replay_buffer_.episode_count() > 0 && std::prev(replay_buffer_.end())->old_log_probabilities.empty();
}

void PolicyGradientTrainer::forget() {
  replay_buffer_.clear();
  dialogue_count_ = 0;
}

Tensor PolicyGradientTrainer::concatenate_field(Episodes episodes, std::vector<float> Episode::* field) const {
  std::vector<float> data;
  for (const Episode* episode : episodes) data.append_range(episode->*field);
  return backend_->wrap_floats(data, {std::ssize(data)}).clone();
}

PolicyGradientTrainer::ForwardOutput PolicyGradientTrainer::forward(Episodes episodes) const {
  const std::vector<Sequence> sequences(std::from_range, episodes | std::views::transform(&Episode::actions));
  const std::vector<std::int64_t> actions(std::from_range, sequences | std::views::join);
  const auto [hidden, penalty] = generator_->forward(sequences);
  const Tensor summaries = concatenate_field(episodes, &Episode::summaries).view({hidden.size(0), -1});
  const Tensor all = actor_->compute_log_probabilities(
      summaries, hidden, concatenate_field(episodes, &Episode::masks).view({hidden.size(0), -1}));
  return {all, all.gather(1, backend_->wrap_indices(actions).unsqueeze(1).clone()).squeeze(1),
          baseline_.forward(at::cat({summaries, hidden.detach()}, 1)).squeeze(1), penalty};
}

void PolicyGradientTrainer::record_log_probabilities(Episodes episodes) {
  const std::vector<float> log_probabilities = nn::to_vector(forward(episodes).selected);
  std::span remaining(log_probabilities);
  for (Episode* episode : episodes) {
    episode->old_log_probabilities.assign_range(remaining.first(episode->actions.size()));
    episode->adversarial_advantages.resize(episode->actions.size());
    remaining = remaining.subspan(episode->actions.size());
  }
}

void PolicyGradientTrainer::run_adversary(Episodes episodes, Adversary& adversary, Random& random,
                                          Metrics metrics) const {
  std::vector<Sequence> sequences;
  for (const Episode* episode : episodes) sequences.push_back(generator_->shape().append_end_token(episode->actions));
  std::vector<std::vector<float>> values = adversary.estimate_values(actor_->model(), sequences, random());
  double mean_score = 0;
  for (const auto [prefix_values, episode] : std::views::zip(values, episodes)) {
    // The policy does not choose the end, so its last action's value is the complete dialogue's score.
    const float score = prefix_values.back();
    prefix_values.resize(episode->actions.size());
    prefix_values.back() = score;
    mean_score += score / static_cast<double>(values.size());
  }
  subtract_baselines(values);
  for (const auto [prefix_values, episode] : std::views::zip(values, episodes))
    episode->adversarial_advantages = prefix_values;
  metrics.record("score", mean_score);
  for (std::size_t step = 0; step < adversary.config().steps; ++step) {
    metrics.record("discriminator_loss", adversary.train(sequences, random));
  }
}

std::vector<float> PolicyGradientTrainer::compute_task_advantages(Episodes episodes, const Tensor& values,
                                                                  const Tensor& ratios) const {
  const std::vector<float> estimates = nn::to_vector(values);
  // Retrace's truncated importance weights (Munos et al. 2016).
  const std::vector<float> traces = nn::to_vector(ratios.clamp_max(1).mul(config_.lambda));
  const auto dialogue_count = static_cast<double>(dialogue_count_);
  const auto cost_scale = static_cast<float>(dialogue_count < config_.warm_up ? dialogue_count / config_.warm_up : 1);
  std::vector<float> all;
  for (const Episode* episode : episodes) {
    std::vector<float> rewards = episode->rewards;
    for (float& reward : rewards) {
      if (reward < 0 && &reward != &rewards.back()) reward *= cost_scale;
      if (reward != 0) reward /= max_abs_reward_;
    }
    all.append_range(rl::compute_advantages(rewards, std::span(estimates).subspan(all.size()),
                                            std::span(traces).subspan(all.size()),
                                            static_cast<float>(config_.discount)));
  }
  return all;
}

std::pair<double, double> PolicyGradientTrainer::train_step(Episodes episodes, bool has_adversary) {
  constexpr double max_log_ratio = 1;
  const auto [all, selected, values, penalty] = forward(episodes);
  const Tensor ratios =
      selected.sub(concatenate_field(episodes, &Episode::old_log_probabilities)).clamp_max(max_log_ratio).exp();
  const std::vector<float> data = compute_task_advantages(episodes, values, ratios);
  const Tensor task_advantages = backend_->wrap_floats(data, {std::ssize(data)});
  Tensor combined =
      has_adversary
          ? concatenate_field(episodes, &Episode::adversarial_advantages).add(task_advantages, config_.task_weight)
          : task_advantages;
  combined = combined.sub(combined.mean()).div(combined.std(/*unbiased=*/false).add(1e-6));

  const double decay = config_.half_life / (config_.half_life + static_cast<double>(dialogue_count_));
  const Tensor entropy = all.exp().mul(all).sum(1).mean().neg();
  const Tensor value_loss = compute_value_loss(values, task_advantages);
  const Tensor loss = compute_clipped_loss(ratios, combined, config_.clip, *backend_)
                          .sub(entropy, config_.entropy * decay)
                          .add(value_loss)
                          .add(penalty);
  minimise_loss(loss, decay);
  return {entropy.item<double>(), value_loss.item<double>()};
}

void PolicyGradientTrainer::minimise_loss(const Tensor& loss, double rate_scale) {
  const std::vector<Tensor> gradients = nn::compute_gradients(loss, parameters_);
  const auto generator_part = gradients.end() - std::ssize(generator_->parameters());
  optimiser_.step({gradients.begin(), generator_part}, config_.rate * rate_scale);
  generator_optimiser_.step({generator_part, gradients.end()}, config_.generator_rate * rate_scale);
}

void PolicyGradientTrainer::imitate_expert(Random& random, Metrics metrics) {
  std::vector<Episode*> all;
  for (Episode& episode : replay_buffer_) all.push_back(&episode);
  double loss_sum = 0;
  for (std::size_t epoch = 0; epoch < config_.imitation.epochs; ++epoch) {
    random.shuffle(all);
    loss_sum = 0;
    for (const auto minibatch : std::span(all) | std::views::chunk(config_.minibatch)) {
      const auto [all_actions, selected, values, penalty] = forward(minibatch);
      const std::vector<float> data = compute_task_advantages(minibatch, values, values.new_ones(values.sizes()));
      const Tensor value_loss = compute_value_loss(values, backend_->wrap_floats(data, {std::ssize(data)}));
      minimise_loss(value_loss.sub(selected.mean()).add(penalty), 1);
      loss_sum -= selected.sum().item<double>();
    }
  }
  metrics.record("imitation_loss", loss_sum / static_cast<double>(replay_buffer_.step_count()));
  replay_buffer_.clear();
  actor_->freeze();
}

void PolicyGradientTrainer::update(Adversary* adversary, Random random, Metrics metrics) {
  if (is_imitating()) return imitate_expert(random, metrics);
  std::vector<Episode*> all;
  std::vector<Episode*> new_episodes;
  for (Episode& episode : replay_buffer_) {
    all.push_back(&episode);
    if (episode.old_log_probabilities.empty()) new_episodes.push_back(&episode);
  }
  record_log_probabilities(new_episodes);
  if (adversary != nullptr) run_adversary(new_episodes, *adversary, random, metrics);
  std::pair<double, double> last_losses;
  std::span<Episode*> remaining;
  for (std::size_t count = 0; count < config_.steps; ++count) {
    const std::size_t size = std::min(config_.minibatch, all.size());
    if (remaining.size() < size) random.shuffle(remaining = all);
    last_losses = train_step(remaining.first(size), adversary != nullptr);
    remaining = remaining.subspan(size);
  }
  metrics.record("entropy", last_losses.first);
  metrics.record("baseline_error", last_losses.second);
  actor_->freeze();
}

void PolicyGradientTrainer::save(Writer& writer) const {
  nn::save_tensors(writer,
                   concatenate_lists(baseline_.parameters(),
                                     concatenate_lists(optimiser_.get_state(), generator_optimiser_.get_state())));
  writer.value(dialogue_count_);
  writer.value(max_abs_reward_);
  writer.value(replay_buffer_.episode_count());
  for (const auto& [actions, summaries, masks, rewards, old_log_probabilities, adversarial_advantages] :
       replay_buffer_) {
    writer.array(actions);
    for (const auto* field : {&summaries, &masks, &rewards, &old_log_probabilities, &adversarial_advantages})
      writer.array(*field);
  }
}

void PolicyGradientTrainer::load(Reader& reader) {
  nn::load_tensors(reader,
                   concatenate_lists(baseline_.parameters(),
                                     concatenate_lists(optimiser_.get_state(), generator_optimiser_.get_state())));
  dialogue_count_ = reader.value<std::size_t>();
  max_abs_reward_ = reader.value<float>();
  for (auto remaining = reader.value<std::size_t>(); remaining > 0; --remaining) {
    Episode episode{reader.array<Token>()};
    auto& [actions, summaries, masks, rewards, old_log_probabilities, adversarial_advantages] = episode;
    validate_tokens(actions, actor_->action_count());
    if (actions.empty()) throw BadInput("the saved state is damaged: an episode has 0 turns");
    const auto read_rows = [&](std::size_t width) {
      std::vector<float> values = reader.array<float>();
      if (values.size() != actions.size() * width) {
        throw BadInput("the saved state is damaged: an episode has {} values; expected {} turns of {}", values.size(),
                       actions.size(), width);
      }
      return values;
    };
    summaries = read_rows(actor_->summary().width());
    masks = read_rows(actor_->action_count());
    for (auto* field : {&rewards, &old_log_probabilities, &adversarial_advantages}) *field = read_rows(1);
    replay_buffer_.add(episode);
  }
}

}  // namespace dialgym::cas_gan
