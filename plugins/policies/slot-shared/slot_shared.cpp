#include "slot_shared.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "rl/action_selection.hpp"
#include "rl/format_version.hpp"

namespace dialgym::slot_shared {
namespace {

constexpr std::uint32_t format_version = 1;
constexpr std::size_t batch_size = 64;
constexpr std::size_t recent_episode_count = 200;
// The training schedules decay as powers of 1 + episodes / this.
constexpr double decay_episode_count = 400;

}  // namespace

About SlotShared::about() {
  return {
      .id = "slot-shared",
      .version = "1",
      .summary = "Q-learning with weights that all slots share; a saved one works on any slot-filling domain.",
      .options =
          {
              Option::integer("update_every", 10, 1, 1e6, "Dialogues between updates."),
              Option::flag("share", true, "Score all slots' actions with the same weights."),
              Option::integer("members", 3, 1, 64, "Networks whose values are averaged."),
              Option::integer("slot_units", 48, 1, 1024, "The width of the layers for one slot."),
              Option::integer("context_units", 72, 1, 1024, "The width of the layers for the whole dialogue."),
              Option::real("samples", 220, 1, 1e5, "Turns replayed for each new dialogue, at first."),
              Option::real("rate", 0.0025, 1e-9, 0.1, "The initial learning rate of AdamW."),
              Option::real("weight_decay", 0.35, 0, 10, "The initial weight decay of AdamW."),
              Option::real("discount", 0.996, 0, 1, "The discount factor."),
              Option::real("lambda", 0.5, 0, 1, "The λ of the λ-returns; 0 is one-step Q-learning."),
              Option::real("gap", 0.5, 0, 0.99, "Advantage learning: widens the lead of the best action."),
              Option::real("warm_up", 100, 0, 1e9, "Dialogues over which costs are phased in and exploration falls."),
              Option::real("temperature", 0.01, 0, 10,
                           "The softmax temperature in training, as a fraction of the rewards' range."),
              Option::real("recency", 0.25, 0, 1, "The share of replay that comes from the latest 200 dialogues."),
              Option::integer("capacity", 50'000, 1, 1e7,
                              "The replay buffer's capacity, in dialogues; the oldest are evicted first."),
          },
      .default_encoder = "history",
  };
}

SlotShared::Config::Config(const Settings& settings)
    : update_every(settings.count("update_every")),
      members(settings.count("members")),
      slot_units(settings.count("slot_units")),
      context_units(settings.count("context_units")),
      capacity(settings.count("capacity")),
      samples(settings.real("samples")),
      rate(settings.real("rate")),
      weight_decay(settings.real("weight_decay")),
      discount(settings.real("discount")),
      lambda(settings.real("lambda")),
      gap(settings.real("gap")),
      warm_up(settings.real("warm_up")),
      temperature(settings.real("temperature")),
      recency(settings.real("recency")) {}

SlotShared::SlotShared(const Setup& setup)
    : config_(setup.settings),
      seed_(setup.seed),
      max_turns_(static_cast<float>(setup.task.max_turns)),
      view_(setup.task, setup.input, setup.settings.flag("share")) {
  if (view_.width() > max_state_width) {
    throw BadInput("slot-shared takes at most {} features and actions, not {}", max_state_width, view_.width());
  }
  const Network& network = workers_.emplace_back(view_.shape(), config_).network;
  network.check_memory(config_.members, static_cast<std::size_t>(max_turns_), view_.slot_count());
  for (Random random(seed_); members_.size() < config_.members;)
    members_.emplace_back(network.create_initial_weights(random));
}

double SlotShared::get_warm_up_decay() const {
  return config_.warm_up == 0 ? 0 : std::exp(-static_cast<double>(episode_count_) / config_.warm_up);
}

void SlotShared::evaluate(Network& network, std::span<const State> states, std::vector<float>& values) const {
  std::size_t count = 0;
  for (const State& state : states) count += view_.shape().actions(state.slots);
  values.assign(count, 0);
  for (const nn::AveragedWeights& member : members_) network.add_values(member.averaged_weights(), states, values);
  for (float& value : values) value /= static_cast<float>(members_.size());
}

std::vector<float> SlotShared::get_q_values(std::span<const float> features, std::span<const std::uint8_t> mask) const {
  Network network(view_.shape(), config_.slot_units, config_.context_units);
  std::vector<float> state_buffer(view_.width());
  std::vector<float> values;
  const State state = view_.write_state(features, mask, state_buffer);
  evaluate(network, {&state, 1}, values);
  return view_.action_indices() |
         std::views::transform([&](std::size_t action_index) { return values[action_index] * reward_scale_; }) |
         std::ranges::to<std::vector>();
}

void SlotShared::act(const PolicyBatch& batch) const {
  const double temperature = batch.exploring ? config_.temperature * (1 + (1.5 * get_warm_up_decay())) : 0;
  // Each kind of slot action has the prior weight of one general action. Otherwise exploration in a large domain
  // takes almost only slot actions, and seldom reaches a success.
  const double log_slot_count = std::log(static_cast<double>(std::max(1UZ, view_.slot_count())));
  Network network(view_.shape(), config_.slot_units, config_.context_units);
  std::vector<float> state_buffer(view_.width());
  std::vector<float> values;
  for (std::size_t index = 0; index < batch.count; ++index) {
    const auto mask = row(batch.masks, index);
    Random random(batch.random_keys[index]);
    // One state at a time, because a product's rounding depends on the batch.
    const State state = view_.write_state(row(batch.features, index), mask, state_buffer);
    evaluate(network, {&state, 1}, values);
    const auto is_allowed = [&](std::size_t action) { return mask[action] != 0; };
    batch.actions[index] = static_cast<std::int32_t>(rl::find_argmax(mask.size(), is_allowed, [&](std::size_t action) {
      const std::size_t action_index = view_.action_indices()[action];
      const double noise =
          temperature > 0 ? rl::sample_gumbel(random) - (view_.is_general_action(action_index) ? 0 : log_slot_count)
                          : 0;
      return values[action_index] + (temperature * noise);
    }));
  }
}

void SlotShared::observe(const Dialogues& dialogues) {
  std::vector<float> state(view_.width());
  for (const auto [first, end] : dialogues.offsets | std::views::pairwise) {
    Episode episode{.row_width = view_.width()};
    std::vector<float> previous_state(state.size());
    for (std::size_t turn = first; turn < end; ++turn) {
      const float reward = dialogues.rewards[turn];
      const auto action = static_cast<std::int32_t>(view_.action_indices()[dialogues.actions[turn]]);
      view_.write_state(row(dialogues.features, turn), row(dialogues.masks, turn), state);
      episode.add_dense_step(state, previous_state, {}, action, reward);
      std::swap(previous_state, state);
      // A non-terminal reward might recur at every turn.
      reward_scale_ = std::max(reward_scale_, std::abs(reward) * (turn + 1 == end ? 1 : max_turns_));
    }
    replay_buffer_.add(episode);
    if (replay_buffer_.episode_count() > config_.capacity) replay_buffer_.evict_oldest();
  }
  episode_count_ += dialogues.count;
  new_episode_count_ += dialogues.count;
}

std::vector<Sample> SlotShared::compute_samples(std::span<const Episode* const> episodes, const TargetOptions& options,
                                                float* state_data, Worker& worker) const {
  const Shape& shape = view_.shape();
  worker.states.clear();
  for (const Episode* episode : episodes) {
    const std::size_t width = episode->row_width;
    const std::size_t slot_count = get_slot_count(*episode, shape);
    std::fill_n(state_data, width, 0.0F);
    for (std::size_t step = 0; step < episode->size(); ++step, state_data += width) {
      if (step > 0) std::copy_n(state_data - width, width, state_data);
      episode->scatter_row(step, {state_data, width});
      worker.states.push_back({state_data, slot_count});
    }
  }
  evaluate(worker.network, worker.states, worker.values);
  std::vector<Sample> samples;
  samples.reserve(worker.states.size());
  std::span<const State> remaining_states = worker.states;
  std::span<const float> remaining_values = worker.values;
  for (const Episode* episode : episodes) {
    append_samples(options, shape, *episode, remaining_states, remaining_values, samples);
    remaining_values = remaining_values.subspan(episode->size() * remaining_states.front().mask(shape).size());
    remaining_states = remaining_states.subspan(episode->size());
  }
  return samples;
}

std::vector<Sample> SlotShared::sample_replay(std::size_t count, Random& random) {
  const std::vector<const Episode*> episodes = replay_buffer_.sample(count, [&] {
    // An error of the current policy shows only in recent episodes, which uniform sampling would seldom select.
    const std::size_t stored = replay_buffer_.episode_count();
    return random.below(random.chance(config_.recency) ? std::min(stored, recent_episode_count) : stored);
  });
  constexpr std::size_t episodes_per_chunk = 8;  // A chunk's states fit in the cache.
  const auto chunks = episodes | std::views::chunk(episodes_per_chunk);
  std::vector<std::size_t> chunk_offsets;  // Into sampled_states_.
  std::size_t entry_count = 0;
  for (const auto chunk : chunks) {
    chunk_offsets.push_back(entry_count);
    for (const Episode* episode : chunk) entry_count += episode->size() * episode->row_width;
  }
  sampled_states_.resize(entry_count);

  // With full costs before its first successes, the learner would converge to ending the dialogue at once.
  const TargetOptions options{.reward_scale = reward_scale_,
                              .cost_scale = static_cast<float>(1 - (0.8 * get_warm_up_decay())),
                              .discount = static_cast<float>(config_.discount * (1 - (0.05 * get_warm_up_decay()))),
                              .lambda = static_cast<float>(config_.lambda),
                              .gap = static_cast<float>(config_.gap)};
  std::vector<std::vector<Sample>> chunk_samples(chunk_offsets.size());
  std::atomic<std::size_t> next_chunk = 0;
  executor_.parallel_for(get_worker_count(), [&](std::size_t worker) {
    for (std::size_t chunk = 0; (chunk = next_chunk++) < chunk_samples.size();) {
      chunk_samples[chunk] = compute_samples(chunks[static_cast<std::ptrdiff_t>(chunk)], options,
                                             sampled_states_.data() + chunk_offsets[chunk], workers_[worker]);
    }
  });
  std::vector<Sample> samples;
  for (const std::vector<Sample>& chunk : chunk_samples) samples.append_range(chunk);
  return samples;
}

std::vector<float> SlotShared::train_members(std::span<const std::vector<Sample>> member_samples,
                                             std::size_t batch_count, const nn::AdamWOptions& optimiser_options,
                                             double averaging_rate) {
  // Each member's batches are split into segments, so that every worker has one in every phase: three members on two
  // workers take three phases of half the batches. A phase has distinct members, and their segments stay in order.
  const std::size_t member_count = members_.size();
  const std::size_t worker_count = get_worker_count();
  const std::size_t segment_count = worker_count / std::gcd(member_count, worker_count);
  std::vector<float> losses(member_count * batch_count);
  for (std::size_t first_task = 0; first_task < member_count * segment_count; first_task += worker_count) {
    executor_.parallel_for(worker_count, [&](std::size_t worker_index) {
      const std::size_t member_index = (first_task + worker_index) % member_count;
      const std::size_t segment = (first_task + worker_index) / member_count;
      nn::AveragedWeights& member = members_[member_index];
      Worker& worker = workers_[worker_index];
      worker.gradient.resize(member.weights().size());
      const std::size_t end = batch_count * (segment + 1) / segment_count;
      for (std::size_t batch = batch_count * segment / segment_count; batch < end; ++batch) {
        const auto samples = std::span(member_samples[member_index]).subspan(batch * batch_size, batch_size);
        losses[(member_index * batch_count) + batch] =
            worker.network.compute_loss(member.weights(), samples, worker.gradient);
        member.step(worker.gradient, optimiser_options, averaging_rate);
      }
    });
  }
  return losses;
}

void SlotShared::update(Metrics metrics) {
  const auto new_episodes = static_cast<double>(std::exchange(new_episode_count_, 0));
  if (new_episodes == 0 || reward_scale_ == 0) return;
  // The more dialogues there are, the less each new one changes, and the less there is to overfit.
  const double age = 1 + (static_cast<double>(episode_count_) / decay_episode_count);
  const nn::AdamWOptions optimiser_options{.learning_rate = config_.rate / std::pow(age, 0.3),
                                           .weight_decay = config_.weight_decay / std::pow(age, 0.8)};
  const double averaging_rate = 0.05 / std::sqrt(age);
  // Targets are recomputed after at most this many batches.
  constexpr std::size_t batches_per_round = 64;
  const auto batches =
      static_cast<std::size_t>(std::ceil(new_episodes * config_.samples / std::pow(age, 0.3) / batch_size));

  Random random(derive_seed(seed_, episode_count_));
  while (workers_.size() < get_worker_count()) workers_.emplace_back(view_.shape(), config_);
  std::vector<std::vector<Sample>> member_samples(members_.size());
  double loss = 0;
  for (std::size_t finished_batches = 0; finished_batches < batches; finished_batches += batches_per_round) {
    const std::size_t batch_count = std::min(batches_per_round, batches - finished_batches);
    std::vector<Sample> samples = sample_replay(batch_count * batch_size, random);
    for (std::vector<Sample>& shuffled : member_samples) {
      random.shuffle(samples);
      shuffled = samples;
    }
    for (const float batch_loss : train_members(member_samples, batch_count, optimiser_options, averaging_rate)) {
      loss += batch_loss;
    }
  }
  metrics.record("loss", loss / static_cast<double>(batches * members_.size()));
}

// The weights are kept as a warm start.
void SlotShared::forget() {
  replay_buffer_.clear();
  episode_count_ = new_episode_count_ = 0;
}

void SlotShared::save(Writer& writer) const {
  writer.value(format_version);
  writer.value(view_.shape());
  writer.value(episode_count_);
  writer.value(reward_scale_);
  for (const nn::AveragedWeights& member : members_) member.save(writer);
  save_replay_buffer(writer, replay_buffer_, view_.shape());
}

void SlotShared::load(Reader& reader) {
  rl::read_format_version(reader, format_version);
  if (const auto shape = reader.value<Shape>(); shape != view_.shape()) {
    const auto format_shape = [](const Shape& other) {
      return format_text("{} general features, {} for a slot, {} general actions and {} for a slot",
                         other.general_width, other.slot_width, other.general_actions, other.slot_actions);
    };
    throw BadInput(
        "the saved policy has {}, and this task has {}; with the encoder history, all slot-filling domains agree",
        format_shape(shape), format_shape(view_.shape()));
  }
  episode_count_ = reader.value<std::uint64_t>();
  reward_scale_ = reader.value<float>();
  if (!std::isfinite(reward_scale_) || reward_scale_ < 0) {
    throw BadInput("the saved state is damaged: the reward scale is {}; expected a finite number, at least 0",
                   reward_scale_);
  }
  for (nn::AveragedWeights& member : members_) member.load(reader);
  replay_buffer_ = load_replay_buffer(reader, view_.shape());
  std::size_t max_turns = 0;
  std::size_t max_slots = 0;
  for (const Episode& episode : replay_buffer_) {
    max_turns = std::max(max_turns, episode.size());
    max_slots = std::max(max_slots, get_slot_count(episode, view_.shape()));
  }
  workers_.front().network.check_memory(config_.members, max_turns, max_slots);
}

}  // namespace dialgym::slot_shared
