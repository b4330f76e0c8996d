#include "autoencoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <dialgym/format.hpp>

#include "model.hpp"

namespace dialgym::autoencoders {
namespace {

constexpr std::uint32_t format_version = 1;

// Training has diverged if the reconstruction loss is this many times that of predicting zeros.
constexpr double divergence_loss_ratio = 10;

double compute_zero_prediction_loss(const Batch& batch) {
  const std::vector<float>& targets = batch.get_targets();
  return std::inner_product(targets.begin(), targets.end(), targets.begin(), 0.0) /
         static_cast<double>(batch.weights.size());
}

}  // namespace

Autoencoder::Autoencoder(const Setup& setup)
    : config_(setup),
      input_(setup.input),
      error_rate_(setup.task.error_rate),
      view_(input_, config_.top_values, config_.variant.is_denoising),
      state_{Random(setup.seed)},
      model_(create_model(config_, view_.width(), state_.random())),
      encoder_(model_->freeze_encoder()) {
  if (config_.synthetic_corruption && !std::ranges::contains(input_.groups, DG_GROUP_VALUES, &Group::kind)) {
    throw BadInput(
        "encoder.corruption=synthetic needs a group of slot values in the observation, and the task {} has none; "
        "use encoder.corruption=tracker",
        setup.task.id);
  }
}

Autoencoder::~Autoencoder() = default;

void Autoencoder::encode(const EncoderBatch& batch) const {
  std::vector<float> input(view_.width());
  for (std::size_t index = 0; index < batch.count; ++index) {
    const std::span observation = row(batch.observations, index);
    view_.write(observation, observation, input);
    encoder_.forward(input, row(batch.features, index));
  }
}

nn::Mlp Autoencoder::freeze_decoder() const { return model_->freeze_decoder(); }

std::size_t Autoencoder::get_interval() const {
  if (config_.updates != 0 && state_.updates >= config_.updates) return 0;
  const double growth = std::pow(config_.interval_growth, static_cast<double>(state_.updates));
  return static_cast<std::size_t>(std::min(static_cast<double>(config_.interval) * growth, 1e15));
}

std::size_t Autoencoder::turns_until_update() const {
  const std::size_t interval = get_interval();
  return interval == 0 ? 0 : interval - std::min(state_.pending_turns, interval - 1);
}

void Autoencoder::train(const TrainingTurns& turns, Metrics metrics) {
  if (config_.variant.is_denoising && !turns.clean_targets) {
    throw BadInput("{} learns from clean targets, and the task gave none", config_.variant.id);
  }
  if (turns.count == 0) return;
  // Every overdue update runs on the turns up to its scheduled time, so a late call gives the same result.
  std::uint64_t& pending = state_.pending_turns;
  pending = std::min(pending + turns.count - turns.first_new, turns.count);
  do {
    pending -= get_interval() == 0 ? pending : std::min(pending, get_interval());
    run_update(build_training_set(turns, turns.count - pending), metrics);
  } while (get_interval() != 0 && pending >= get_interval());
  encoder_ = model_->freeze_encoder();
}

void Autoencoder::read_turn(const TrainingTurns& turns, std::size_t turn, std::span<float> noisy,
                            std::span<float> clean) {
  if (config_.variant.is_denoising) turns.clean_targets.expand(turn, clean);
  if (config_.synthetic_corruption) {
    std::ranges::copy(clean, noisy.begin());
    corrupt_belief(noisy, input_, error_rate_, state_.random);
  } else {
    turns.observations.expand(turn, noisy);
  }
}

void Autoencoder::estimate_error_rates(const TrainingTurns& turns, std::size_t end) {
  std::vector<float> noisy(input_.width);
  std::vector<float> clean(input_.width);
  std::vector<double> total_mass(input_.width);
  std::vector<double> error_mass(input_.width);
  for (std::size_t turn = end - std::min(end, config_.window); turn < end; ++turn) {
    read_turn(turns, turn, noisy, clean);
    for (std::size_t entry = 0; entry < input_.width; ++entry) {
      total_mass[entry] += noisy[entry];
      error_mass[entry] += noisy[entry] * (1 - clean[entry]);
    }
  }
  view_.estimate_error_rates(total_mass, error_mass);
}

TrainingSet Autoencoder::build_training_set(const TrainingTurns& turns, std::size_t end) {
  if (!view_.error_rates().empty()) estimate_error_rates(turns, end);
  TrainingSet set(view_.width());
  std::vector<float> noisy(input_.width);
  std::vector<float> clean(input_.width);
  std::vector<float> input(view_.width());
  std::vector<float> target(config_.variant.is_denoising ? view_.width() : 0);
  for (std::size_t turn = end - std::min(end, config_.window); turn < end; ++turn) {
    read_turn(turns, turn, noisy, clean);
    view_.write(noisy, noisy, input);
    if (config_.variant.is_denoising) view_.write(clean, noisy, target);
    set.add(input, target);
  }
  return set;
}

void Autoencoder::run_update(const TrainingSet& set, Metrics metrics) {
  BatchSampler sampler(set, config_.batch, Random(state_.random()));
  model_->begin_update(state_.random());
  const auto create_divergence_error = [&](std::size_t step, std::string_view symptom) {
    return BadInput("the training of {} diverged at step {} of update {}: {}; lower encoder.learning_rate from {}",
                    config_.variant.id, step + 1, state_.updates + 1, symptom, config_.learning_rate);
  };

  // An update's metrics are the means over the last tenth of its steps.
  const std::size_t reported_steps = (config_.steps + 9) / 10;
  Losses mean;
  for (std::size_t step = 0; step < config_.steps; ++step) {
    const double time =
        static_cast<double>(state_.updates) + (static_cast<double>(step) / static_cast<double>(config_.steps));
    const Losses losses =
        model_->train_step(sampler.sample_batch(), config_.learning_rate * std::exp(-config_.decay * time));
    if (!std::isfinite(losses.reconstruction + losses.regulariser + losses.adversary)) {
      throw create_divergence_error(step, "a loss is no longer finite");
    }
    if (step + reported_steps < config_.steps) continue;
    mean.reconstruction += losses.reconstruction / static_cast<double>(reported_steps);
    mean.regulariser += losses.regulariser / static_cast<double>(reported_steps);
    mean.adversary += losses.adversary / static_cast<double>(reported_steps);
  }
  if (mean.reconstruction > divergence_loss_ratio * (1 + compute_zero_prediction_loss(sampler.sample_batch()))) {
    throw create_divergence_error(config_.steps - 1,
                                  format_text("the reconstruction loss grew to {:.3g}", mean.reconstruction));
  }
  model_->end_update(sampler);
  ++state_.updates;

  metrics.record("reconstruction", mean.reconstruction);
  if (config_.variant.has_adversary()) {
    metrics.record("generator", mean.regulariser);
    metrics.record(config_.variant.regulariser == Regulariser::critic ? "critic" : "discriminator", mean.adversary);
  } else if (config_.variant.is_gaussian()) {
    metrics.record("kl", mean.regulariser);
  }
}

std::string Autoencoder::describe_architecture() const {
  std::string text =
      format_text("{} of {} entries with top_values={} layers=[{}] latent={} decoder_layers=[{}]", config_.variant.id,
                  input_.width, config_.top_values, join_widths(config_.encoder_layers, ", "), config_.latent,
                  join_widths(config_.decoder_layers, ", "));
  if (config_.variant.has_adversary()) {
    text += format_text(" adversary_layers=[{}] phases={}", join_widths(config_.adversary_layers, ", "),
                        config_.separate_phases ? "separate" : "joint");
  }
  return text;
}

void Autoencoder::save(Writer& writer) const {
  writer.value(format_version);
  writer.array(describe_architecture());
  writer.value(state_);
  writer.array(view_.error_rates());
  model_->save(writer);
}

void Autoencoder::load(Reader& reader) {
  if (const auto version = reader.value<std::uint32_t>(); version != format_version) {
    throw BadInput("the saved encoder has format {}, and this {} reads format {}", version, config_.variant.id,
                   format_version);
  }
  if (const std::string saved(std::from_range, reader.array<char>()); saved != describe_architecture()) {
    throw BadInput("the saved encoder is {:.300?}, but this run's is {:?}", saved, describe_architecture());
  }
  state_ = reader.value<TrainingState>();
  reader.array_into(view_.error_rates());
  model_->load(reader);
  encoder_ = model_->freeze_encoder();
}

}  // namespace dialgym::autoencoders
