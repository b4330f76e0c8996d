#include "gp_sarsa.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/random/normal_distribution.hpp>

#include "linear-values/as_span.hpp"
#include "rl/action_selection.hpp"
#include "rl/format_version.hpp"
#include "rl/warm_up.hpp"

namespace dialgym::gp {
namespace {

constexpr std::uint32_t format_version = 1;

// The feature that copies the "not mentioned" entry of the observation's first categorical group without a slot, which
// in slot-filling tasks is the user's search method. DG_NONE if there is none.
std::int32_t find_no_method_feature(const Setup& setup) {
  const Layout& observation = setup.task.observation;
  for (const Group& group : observation.groups) {
    if (group.kind != DG_GROUP_CATEGORIES || group.slot != DG_NONE || group.none_entry == DG_NONE) continue;
    if (!observation.labels.empty()) return setup.input.find(observation.labels[group.none_entry]);
  }
  return DG_NONE;
}

}  // namespace

About GpSarsa::about() {
  return {
      .id = "gp-sarsa",
      .version = "1",
      .summary = "SARSA with a Gaussian process for each action's value, exploring by drawing from the posterior.",
      .options =
          {
              Option::integer("update_every", 25, 1, 1e6, "Dialogues between updates."),
              Option::choice("kernel", "linear", "linear|gaussian", "The kernel on states."),
              Option::real("prior", 6, 1e-3, 1e4,
                           "The prior's standard deviation: the kernel is multiplied by its square."),
              Option::real("sigma", 5, 1e-3, 1e4, "The standard deviation of the targets' noise."),
              Option::flag("pooled", true, "The prior mean is one regression on the turns of all actions, not 0."),
              Option::flag("normalise", true,
                           "Add a constant to the linear kernel, and free it of the features' offset and scale."),
              Option::real("nu", 1e-3, 0, 0.1, "A feature is used once it has this share of the rows' squared length."),
              Option::choice("target", "onward", "onward|dialogue",
                             "A turn's target: the return from it onward, or its dialogue's total reward."),
              Option::real("discount", 0.99, 0, 1, "The discount factor."),
              Option::real("lambda", 0.65, 0, 1, "The λ of the λ-returns; 0 is one-step SARSA, and 1 is Monte Carlo."),
              Option::integer(
                  "warm_up", 1000, 0, 1e9,
                  "Dialogues over which the cost of a turn is phased in, so that it does not learn to quit."),
              Option::real("recency", 1.5, 0, 4, "After n dialogues, dialogue i has the weight (i/n) to this power."),
              Option::real("scale", 0.5, 0, 100, "Multiplies the posterior's standard deviation in training."),
              Option::real("cooling", 2000, 0, 1e9,
                           "After n dialogues that scale is divided by 1 + n / cooling; 0 keeps it."),
              Option::real("test_scale", 0, 0, 100, "The scale in evaluation; 0 is greedy."),
              Option::flag("zero_method_none", false,
                           "Act, but do not learn, as if the belief in no search method were 0, as PyDial does."),
              Option::real("length_scale", 3, 1e-6, 1e6, "The Gaussian kernel's length scale, in the features' units."),
              Option::integer("dictionary", 300, 1, 4096, "The maximum size of the Gaussian kernel's dictionary."),
              Option::real("novelty", 0.05, 1e-4, 0.99,
                           "A state joins the dictionary if this fraction of its variance is unexplained."),
          },
      .presets = {{"pydial", "As in PyDial's benchmark.",
                   "update_every=1 kernel=linear prior=1 sigma=5 pooled=false normalise=false nu=0 target=dialogue "
                   "recency=0 scale=3 cooling=0 test_scale=1 zero_method_none=true"}},
      .default_encoder = "sorted",
  };
}

GpSarsa::Model GpSarsa::make_model(const Setup& setup) {
  const std::size_t action_count = setup.task.actions.size();
  const Kernel kernel(setup);
  const Eigen::MatrixXd zeros =
      Eigen::MatrixXd::Zero(static_cast<Eigen::Index>(kernel.size()), static_cast<Eigen::Index>(action_count));
  return {.kernel = kernel,
          .regressions = {action_count, setup.settings.flag("pooled")},
          .moments = zeros,
          .means = linear::ActionValues(zeros)};
}

GpSarsa::GpSarsa(const Setup& setup)
    : action_count_(setup.task.actions.size()),
      update_every_(setup.settings.count("update_every")),
      return_options_{.discount = setup.settings.real("discount"), .lambda = setup.settings.real("lambda")},
      warm_up_(setup.settings.count("warm_up")),
      uses_total_return_(setup.settings.text("target") == "dialogue"),
      noise_variance_(std::pow(setup.settings.real("sigma"), 2)),
      prior_variance_(std::pow(setup.settings.real("prior"), 2)),
      recency_(setup.settings.real("recency")),
      scale_(setup.settings.real("scale")),
      test_scale_(setup.settings.real("test_scale")),
      cooling_(setup.settings.real("cooling")),
      zeroed_feature_(setup.settings.flag("zero_method_none") ? find_no_method_feature(setup) : DG_NONE),
      model_(make_model(setup)),
      initial_model_(model_) {
  solve_posterior();
  initial_model_ = model_;
}

// The weight of the latest episode. Scaling new episodes and the prior up spares a pass that scales the old sums down.
double GpSarsa::get_recency_weight() const {
  return std::pow(static_cast<double>(std::max<std::uint64_t>(model_.episode_count, 1)), recency_);
}

double GpSarsa::compute_variance(std::size_t action, linear::BasisRow state, double residual) const {
  return (noise_variance_ * model_.latest_weight * model_.regressions.compute_leverage(action, state)) +
         (prior_variance_ * residual);
}

GpSarsa::Normal GpSarsa::get_posterior(std::span<const float> features, std::size_t action) const {
  linear::BasisBuffer state;
  model_.kernel.expand(features, state);
  std::vector<float> means = model_.means.make_buffer();
  model_.means.evaluate(state.row(), means);
  return {means[action], compute_variance(action, state.row(), model_.kernel.compute_residual(features, state.row()))};
}

void GpSarsa::act(const PolicyBatch& batch) const {
  const auto age = static_cast<double>(model_.episode_count);
  const double training_scale = cooling_ > 0 ? scale_ / (1 + (age / cooling_)) : scale_;
  const double scale = batch.exploring ? training_scale : test_scale_;
  linear::BasisBuffer state;
  std::vector<float> values = model_.means.make_buffer();
  std::vector<double> samples(action_count_);
  std::vector<float> modified_features;
  for (std::size_t index = 0; index < batch.count; ++index) {
    auto features = row(batch.features, index);
    if (zeroed_feature_ != DG_NONE) {
      modified_features.assign_range(features);
      modified_features[static_cast<std::size_t>(zeroed_feature_)] = 0;
      features = modified_features;
    }
    const auto mask = row(batch.masks, index);
    model_.kernel.expand(features, state);
    model_.means.evaluate(state.row(), values);
    if (scale > 0) {
      Random random(batch.random_keys[index]);
      const double residual = model_.kernel.compute_residual(features, state.row());
      float max_value = -std::numeric_limits<float>::infinity();
      const auto perturb = [&](std::size_t action) {
        values[action] +=
            static_cast<float>(samples[action] * std::sqrt(compute_variance(action, state.row(), residual)));
        max_value = std::max(max_value, values[action]);
      };
      for (std::size_t action = 0; action < action_count_; ++action) {
        samples[action] = mask[action] != 0 ? boost::random::normal_distribution(0.0, scale)(random) : 0;
        if (samples[action] > 0) perturb(action);
      }
      // Variances dominate the run time, and a negative sample cannot help an action that is already below the maximum.
      for (std::size_t action = 0; action < action_count_; ++action) {
        if (samples[action] < 0 && values[action] >= max_value) perturb(action);
      }
    }
    batch.actions[index] = rl::select_greedy_action(values, mask);
  }
}

void GpSarsa::observe(const Dialogues& dialogues) {
  for (std::size_t index = 0; index < dialogues.count; ++index) {
    // A run that is observed again must repeat the same updates, since each one's targets depend on the previous one.
    if (model_.pending.episode_count() == update_every_) add_pending_episodes();
    model_.pending.add(linear::encode_episode(model_.kernel, dialogues, index));
    ++model_.episode_count;
    model_.pending_weights.push_back(get_recency_weight());
  }
  model_.means.resize_basis(model_.kernel.size());
}

std::vector<double> GpSarsa::compute_weighted_targets() const {
  linear::ReturnOptions options = uses_total_return_ ? linear::ReturnOptions{} : return_options_;
  // Not rl::WarmUp: posterior sampling recovers from a stall by itself, and the sums cannot be rescaled on a restart.
  if (!uses_total_return_) options.cost_scale = rl::compute_linear_warm_up(model_.episode_count, warm_up_);
  std::vector<double> targets = linear::compute_lambda_returns(model_.pending, model_.means, options);
  auto target = targets.begin();
  for (auto weight = model_.pending_weights.begin(); const linear::Episode& episode : model_.pending) {
    const double total_return = *target;
    for (std::size_t step = 0; step < episode.size(); ++step, ++target) {
      *target = (uses_total_return_ ? total_return : *target) * *weight;
    }
    ++weight;
  }
  return targets;
}

void GpSarsa::add_pending_episodes() {
  const std::size_t basis_size = model_.kernel.size();
  model_.means.resize_basis(basis_size);
  Eigen::MatrixXd moments =
      linear::compute_moments(model_.pending, compute_weighted_targets(), basis_size, action_count_);
  moments.topRows(model_.moments.rows()) += model_.moments;
  model_.moments = std::move(moments);
  model_.regressions.add_episodes(model_.pending, model_.pending_weights, basis_size);

  model_.pending.clear();
  model_.pending_weights.clear();
  solve_posterior();
}

void GpSarsa::solve_posterior() {
  model_.latest_weight = get_recency_weight();
  model_.regressions.factorise(model_.kernel.get_prior_precisions() *
                               (model_.latest_weight * noise_variance_ / prior_variance_));
  model_.means = linear::ActionValues(model_.regressions.solve(model_.moments));
}

void GpSarsa::update(Metrics metrics) {
  add_pending_episodes();
  metrics.record("basis_functions", static_cast<double>(model_.kernel.size()));
}

void GpSarsa::save(Writer& writer) const {
  writer.value(format_version);
  writer.value(model_.episode_count);
  model_.kernel.save(writer);
  writer.array(linear::as_span(model_.moments));
  model_.regressions.save(writer);
}

void GpSarsa::load(Reader& reader) {
  rl::read_format_version(reader, format_version);
  model_.episode_count = reader.value<std::uint64_t>();
  model_.kernel.load(reader);
  model_.moments.resize(static_cast<Eigen::Index>(model_.kernel.size()), model_.moments.cols());
  reader.array_into(linear::as_span(model_.moments));
  model_.regressions.load(reader, model_.kernel.size());
  solve_posterior();
}

}  // namespace dialgym::gp
