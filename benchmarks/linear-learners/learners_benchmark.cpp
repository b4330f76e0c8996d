// gp-sarsa and lspi on about 30,000 turns of a dense latent, with SFR's 25 actions. The argument is its width.
#include <benchmark/benchmark.h>

#include "gp-sarsa/gp_sarsa.hpp"
#include "lspi/lspi.hpp"
#include "plugins/policies/policy_testing.hpp"

namespace dialgym::policy_testing {
namespace {

using gp::GpSarsa;
using lspi::Lspi;

constexpr std::size_t action_count = 25;

Dataset make_latent_dataset(const benchmark::State& state) {
  return make_random_dataset(3000, static_cast<std::size_t>(state.range()), action_count, 1, 19);
}

void set_items_processed(benchmark::State& state, const Dataset& dataset) {
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(dataset.turn_count()));
}

// What follows each change of the encoder.
template <class Learner>
void rebuild(benchmark::State& state) {
  const Dataset dataset = make_latent_dataset(state);
  auto policy = make_policy<Learner>({dataset.width}, action_count);
  for ([[maybe_unused]] auto round : state) {
    policy.forget();
    dataset.feed(policy, 0, dataset.dialogue_count());
    policy.update(Metrics());
  }
  set_items_processed(state, dataset);
}

// All the updates of a run.
template <class Learner>
void learn(benchmark::State& state) {
  const Dataset dataset = make_latent_dataset(state);
  auto policy = make_policy<Learner>({dataset.width}, action_count);
  for ([[maybe_unused]] auto round : state) {
    policy.forget();
    dataset.train(policy);
  }
  set_items_processed(state, dataset);
}

template <class Learner>
void explore(benchmark::State& state) {
  const Dataset dataset = make_latent_dataset(state);
  auto policy = make_policy<Learner>({dataset.width}, action_count);
  dataset.train(policy);
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(dataset.select_actions(policy, true));
  set_items_processed(state, dataset);
}

// The baseline: the published algorithms make a rank-one update of one matrix for all actions in every turn.
void baseline_rank_one_updates(benchmark::State& state) {
  const Eigen::Index width = state.range();
  const Eigen::Index size = width * static_cast<Eigen::Index>(action_count);
  const Eigen::VectorXd features = Eigen::VectorXd::LinSpaced(width, 0, 1);
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
  for ([[maybe_unused]] auto turn : state) {
    const Eigen::VectorXd gain = inverse.leftCols(width) * features;
    inverse.noalias() -= gain / (1 + features.dot(gain.head(width))) * gain.transpose();
    benchmark::DoNotOptimize(inverse.data());
  }
  state.SetItemsProcessed(state.iterations());
}

void add_width_arguments(benchmark::Benchmark* run) { run->Arg(50)->Arg(200)->Unit(benchmark::kMillisecond); }

BENCHMARK(rebuild<GpSarsa>)->Apply(add_width_arguments);
BENCHMARK(rebuild<Lspi>)->Apply(add_width_arguments);
BENCHMARK(learn<GpSarsa>)->Apply(add_width_arguments);
BENCHMARK(learn<Lspi>)->Apply(add_width_arguments);
BENCHMARK(explore<GpSarsa>)->Apply(add_width_arguments);
BENCHMARK(explore<Lspi>)->Apply(add_width_arguments);
BENCHMARK(baseline_rank_one_updates)->Apply(add_width_arguments);

}  // namespace
}  // namespace dialgym::policy_testing
