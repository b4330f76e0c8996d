#include "lspi.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "linear-values/as_span.hpp"
#include "replay_format.hpp"
#include "rl/action_selection.hpp"
#include "rl/format_version.hpp"

namespace dialgym::lspi {
namespace {

// Format 1 has only the number of episodes where format 2 has the warm-up's state.
constexpr std::uint32_t format_version = 2;
// A buffer of more episodes is not swept at every update, since the total time would be quadratic.
constexpr std::size_t max_episodes_swept_every_update = 4000;
// It is swept at least this many times, and at most twice as many, while as many episodes arrive as it holds.
constexpr std::size_t min_sweeps_per_buffer = 16;

}  // namespace

About Lspi::about() {
  return {
      .id = "lspi",
      .version = "2",
      .summary = "Least-squares policy iteration on all turns so far, with linear values for each action.",
      .options =
          {
              Option::integer("update_every", 50, 1, 1e6, "Dialogues between updates."),
              Option::real("discount", 0.98, 0, 1, "The discount factor."),
              Option::real("lambda", 0.6, 0, 1, "The λ of the λ-returns; 0 is plain LSTDQ, and 1 is Monte Carlo."),
              Option::integer("warm_up", 1000, 0, 1e9,
                              "Dialogues over which the cost of a turn is phased in; it restarts if learning stalls."),
              Option::real("ridge", 2, 1e-9, 1e6, "The penalty on the weights of the normalised features."),
              Option::flag("pooled", true, "Shrink each action's weights toward those of all actions together, not 0."),
              Option::real("nu", 1e-3, 0, 0.1, "A feature is used once it has this share of the rows' squared length."),
              Option::integer(
                  "sweeps", 30, 1, 1e6,
                  "The maximum sweeps in an update; it is scaled by the fraction of the buffer that is new."),
              Option::real("tolerance", 1e-3, 0, 1,
                           "An update ends once a sweep changes the weights by at most this fraction."),
              Option::real("epsilon", 0.3, 0, 1, "The initial probability of a random action in training."),
              Option::real("final_epsilon", 0.02, 0, 1, "The value toward which epsilon decays."),
              Option::real("half_life", 500, 1, 1e9, "The half-life of epsilon's decay, in dialogues."),
              Option::integer("capacity", 100'000, 100, 1e8,
                              "The replay buffer's capacity, in turns; the oldest dialogues are evicted first."),
          },
      .default_encoder = "sorted",
  };
}

Lspi::Model Lspi::make_model(const Setup& setup) {
  const std::size_t action_count = setup.task.actions.size();
  return {.basis = {setup.input, true, setup.settings.real("nu")},
          .regressions = {action_count, setup.settings.flag("pooled")},
          .values = linear::ActionValues(Eigen::MatrixXd::Zero(1, static_cast<Eigen::Index>(action_count))),
          .warm_up = rl::WarmUp(setup.settings.count("warm_up"), action_count)};
}

Lspi::Lspi(const Setup& setup)
    : action_count_(setup.task.actions.size()),
      update_every_(setup.settings.count("update_every")),
      capacity_(setup.settings.count("capacity")),
      sweeps_(setup.settings.count("sweeps")),
      tolerance_(setup.settings.real("tolerance")),
      return_options_{
          .discount = setup.settings.real("discount"), .lambda = setup.settings.real("lambda"), .greedy = true},
      ridge_(setup.settings.real("ridge")),
      epsilon_(setup.settings.real("epsilon")),
      final_epsilon_(setup.settings.real("final_epsilon")),
      half_life_(setup.settings.real("half_life")),
      kind_log_prior_(rl::compute_kind_log_prior(setup.task)),
      initial_model_(make_model(setup)),
      model_(initial_model_) {}

std::vector<float> Lspi::get_q_values(std::span<const float> features) const {
  linear::BasisBuffer state;
  model_.basis.expand(features, state);
  std::vector<float> values = model_.values.make_buffer();
  model_.values.evaluate(state.row(), values);
  values.resize(action_count_);
  return values;
}

double Lspi::get_epsilon() const {
  const rl::WarmUp& warm_up = model_.warm_up;
  if (warm_up.episode_count() == 0 || (warm_up.has_restarted() && !warm_up.has_seen_success())) return 1;
  return std::lerp(final_epsilon_, epsilon_, std::exp2(-static_cast<double>(warm_up.get_age()) / half_life_));
}

void Lspi::act(const PolicyBatch& batch) const {
  const double epsilon = batch.exploring ? get_epsilon() : 0;
  linear::BasisBuffer state;
  std::vector<float> values = model_.values.make_buffer();
  for (std::size_t index = 0; index < batch.count; ++index) {
    const auto mask = row(batch.masks, index);
    if (Random random(batch.random_keys[index]); random.chance(epsilon)) {
      batch.actions[index] = model_.warm_up.has_restarted() ? rl::sample_action(kind_log_prior_, mask, random)
                                                            : random_action(mask, random);
      continue;
    }
    model_.basis.expand(row(batch.features, index), state);
    model_.values.evaluate(state.row(), values);
    batch.actions[index] = rl::select_greedy_action(values, mask);
  }
}

void Lspi::observe(const Dialogues& dialogues) {
  for (std::size_t index = 0; index < dialogues.count; ++index) {
    const linear::Episode episode = linear::encode_episode(model_.basis, dialogues, index);
    if (model_.buffer.step_count() + episode.size() > capacity_) evict_oldest_quarter();
    model_.buffer.add(episode);
    model_.warm_up.observe(dialogues, index);
  }
  model_.values.resize_basis(model_.basis.size());
}

// A quarter at a time, because the Gram matrices must then be recomputed.
void Lspi::evict_oldest_quarter() {
  linear::ReplayBuffer& buffer = model_.buffer;
  const std::size_t step_limit = buffer.step_count() - (buffer.step_count() / 4);
  while (buffer.episode_count() > 0 && buffer.step_count() >= step_limit) buffer.evict_oldest();
  model_.regressions = initial_model_.regressions;
  model_.fitted_episode_count = model_.fitted_step_count = 0;
  model_.return_range = {};
}

void Lspi::update_return_range(const linear::ReturnOptions& monte_carlo) {
  ReturnRange& range = model_.return_range;
  if (range.cost_scale != monte_carlo.cost_scale) range = {.cost_scale = monte_carlo.cost_scale};
  std::vector<double> returns;
  for (const linear::Episode& episode : model_.buffer | std::views::drop(range.episode_count)) {
    returns.resize(episode.size());
    linear::write_lambda_returns(episode, model_.values, monte_carlo, {}, returns);
    range.min = std::min(range.min, std::ranges::min(returns));
    range.max = std::max(range.max, std::ranges::max(returns));
  }
  range.episode_count = model_.buffer.episode_count();
}

// The returns and their moments share one pass, so that a sweep reads each episode from memory once.
Eigen::MatrixXd Lspi::compute_return_moments(const linear::ReturnOptions& options) const {
  Eigen::MatrixXd moments =
      Eigen::MatrixXd::Zero(static_cast<Eigen::Index>(model_.basis.size()), static_cast<Eigen::Index>(action_count_));
  std::vector<float> q_values = model_.values.make_buffer();
  std::vector<double> returns;
  model_.buffer.for_each_episode([&](const linear::Episode& episode) {
    returns.resize(std::max(returns.size(), episode.size()));
    linear::write_lambda_returns(episode, model_.values, options, q_values, returns);
    linear::add_moments(episode, returns, moments);
  });
  return moments;
}

// Returns the relative change of the weights, measured for normalised features.
double Lspi::fit_weights(const Eigen::MatrixXd& moments) {
  const Eigen::MatrixXd weights = model_.regressions.solve(moments);
  const Eigen::VectorXd scales = model_.basis.get_prior_precisions().cwiseSqrt();
  const double norm = (scales.asDiagonal() * weights).norm();
  const double change = (scales.asDiagonal() * (weights - model_.values.weights())).norm();
  model_.values = linear::ActionValues(weights);
  return norm > 0 ? change / norm : 0;
}

// It depends only on saved state, so that a resumed run sweeps at the same updates.
bool Lspi::is_sweep_due(std::size_t new_episode_count) const {
  const std::size_t stored_count = model_.buffer.episode_count();
  if (stored_count <= max_episodes_swept_every_update) return true;
  return model_.warm_up.episode_count() % std::bit_floor(stored_count / min_sweeps_per_buffer) < new_episode_count;
}

void Lspi::update(Metrics metrics) {
  const linear::ReplayBuffer& buffer = model_.buffer;
  if (buffer.step_count() == 0) return;
  const std::size_t new_steps = buffer.step_count() - std::exchange(model_.fitted_step_count, buffer.step_count());
  const std::size_t new_episodes =
      buffer.episode_count() - std::exchange(model_.fitted_episode_count, buffer.episode_count());
  model_.regressions.add_episodes(buffer, std::vector(new_episodes, 1.0), model_.basis.size());
  if (!is_sweep_due(new_episodes)) return;
  model_.regressions.factorise(ridge_ * model_.basis.get_prior_precisions());

  // Linear values can diverge where they extrapolate, so they are clamped to the range of the observed returns.
  linear::ReturnOptions options = return_options_;
  options.cost_scale = model_.warm_up.get_cost_scale();
  const linear::ReturnOptions monte_carlo{.discount = options.discount, .cost_scale = options.cost_scale};
  update_return_range(monte_carlo);
  options.min_value = static_cast<float>(model_.return_range.min);
  options.max_value = static_cast<float>(model_.return_range.max);
  if (new_steps == buffer.step_count()) fit_weights(compute_return_moments(monte_carlo));

  // The previous weights are a warm start, so the number of sweeps is proportional to the fraction of new steps.
  std::size_t remaining_sweeps = 1 + ((sweeps_ - 1) * new_steps / buffer.step_count());
  double change = 0;
  do {
    change = fit_weights(compute_return_moments(options));
  } while (--remaining_sweeps > 0 && change > tolerance_);
  metrics.record("basis_functions", static_cast<double>(model_.basis.size()));
  metrics.record("weight_change", change);
}

void Lspi::save(Writer& writer) const {
  writer.value(format_version);
  model_.warm_up.save(writer);
  model_.basis.save(writer);
  save_replay_buffer(writer, model_.buffer);
  if (model_.buffer.step_count() == 0) return;
  model_.regressions.save(writer);
  writer.array(linear::as_span(model_.values.weights()));
}

void Lspi::load(Reader& reader) {
  if (rl::read_format_version(reader, format_version) == 1) {
    model_.warm_up.load_episode_count(reader);
  } else {
    model_.warm_up.load(reader);
  }
  model_.basis.load(reader);
  model_.buffer = load_replay_buffer(reader, model_.basis.size(), action_count_);
  model_.return_range = {};
  model_.fitted_episode_count = model_.buffer.episode_count();
  model_.fitted_step_count = model_.buffer.step_count();
  Eigen::MatrixXd weights =
      Eigen::MatrixXd::Zero(static_cast<Eigen::Index>(model_.basis.size()), static_cast<Eigen::Index>(action_count_));
  if (model_.buffer.step_count() > 0) {
    model_.regressions.load(reader, model_.basis.size());
    reader.array_into(linear::as_span(weights));
  }
  model_.values = linear::ActionValues(weights);
}

}  // namespace dialgym::lspi
