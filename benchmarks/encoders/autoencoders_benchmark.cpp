// Training against a plain LibTorch loop, and encoding. On sfr/ser15, or the task in $DIALGYM_BENCHMARK_TASK.
#include <cstdlib>
#include <ctime>

#include <benchmark/benchmark.h>

#include "plain_loop.hpp"
#include "plugins/encoders/autoencoders/sample.hpp"

namespace dialgym::autoencoders {
namespace {

std::string get_task_id() {
  const char* chosen = std::getenv("DIALGYM_BENCHMARK_TASK");
  return chosen == nullptr ? "sfr/ser15" : chosen;
}

std::vector<Row> compute_views(const Autoencoder& encoder, const TurnDataset& dataset) {
  return {std::from_range, dataset.observations |
                               std::views::transform([&](const Row& row) { return compute_view(encoder, row, row); })};
}

// The mean of several seeds, since one seed's final loss is noisy.
TrainingResult average_over_seeds(const auto& train) {
  constexpr int seeds = 8;
  TrainingResult mean{};
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const TrainingResult one = train(seed);
    mean.seconds += one.seconds / seeds;
    mean.held_out_loss += one.held_out_loss / seeds;
  }
  return mean;
}

// The plain loop makes one update of `steps` steps. The plugin gets a tenth more at a time, from 80% as many,
// until its held-out loss is as low. Its time includes gathering the rows; the plain loop gets them ready.
void training(benchmark::State& state, const char* id, std::size_t turns, std::size_t steps, Options options) try {
  TurnDataset dataset(get_task_id(), turns, 1);
  const TurnDataset held_out(get_task_id(), 2'000, 2);
  options.insert({{"interval", std::to_string(turns)}, {"steps", std::to_string(steps)}});
  const auto untrained = dataset.create(id, options);
  const auto config = dataset.create<Config>(id, options);
  const auto train = [&](std::uint64_t seed) {
    const auto encoder = dataset.create(id, options, seed);
    const std::clock_t start = std::clock();
    encoder->train(dataset.turns(), Metrics());
    return TrainingResult{static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
                          compute_reconstruction_error(*encoder, held_out.observations, held_out.observations)};
  };

  while (state.KeepRunning()) {
    const TrainingResult plain = average_over_seeds([&](std::uint64_t seed) {
      return train_baseline(*config, compute_views(*untrained, dataset), compute_views(*untrained, held_out), seed);
    });
    TrainingResult ours{};
    std::size_t our_steps = steps * 7 / 10;
    do {
      our_steps += steps / 10;
      options["steps"] = std::to_string(our_steps);
      ours = average_over_seeds(train);
    } while (ours.held_out_loss > plain.held_out_loss && our_steps < 2 * steps);
    if (ours.held_out_loss > plain.held_out_loss) state.SkipWithError("the plain loop's loss was not reached");
    state.SetIterationTime(ours.seconds);
    state.counters = {{"speedup", plain.seconds / ours.seconds},   {"plain_seconds", plain.seconds},
                      {"plain_loss", plain.held_out_loss},         {"loss", ours.held_out_loss},
                      {"plain_steps", static_cast<double>(steps)}, {"steps", static_cast<double>(our_steps)}};
  }
} catch (const BadInput& error) {
  state.SkipWithMessage(error.what());
}

void encoding_one_row(benchmark::State& state, const Options& options) try {
  TurnDataset dataset(get_task_id(), 1'024, 1);
  const auto encoder = dataset.create("aae", options);
  std::size_t turn = 0;
  while (state.KeepRunning()) benchmark::DoNotOptimize(encode(*encoder, dataset.observations[turn++ % 1'024]));
} catch (const BadInput& error) {
  state.SkipWithMessage(error.what());
}

void run_once(benchmark::Benchmark* run) { run->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond); }

const Options thesis{{"preset", "thesis"}};
// At the preset's own rate, one update learns too little for equal losses to mean anything.
const Options thesis_network{{"preset", "thesis"}, {"learning_rate", "0.002"}};

BENCHMARK_CAPTURE(training, ae_default, "ae", 12'800, 300, Options{})->Apply(run_once);
BENCHMARK_CAPTURE(training, aae_default, "aae", 12'800, 300, Options{})->Apply(run_once);
BENCHMARK_CAPTURE(training, ae_thesis, "ae", 900, 50, thesis_network)->Apply(run_once);
BENCHMARK_CAPTURE(training, aae_thesis, "aae", 900, 50, thesis_network)->Apply(run_once);
BENCHMARK_CAPTURE(encoding_one_row, default, Options{});
BENCHMARK_CAPTURE(encoding_one_row, thesis, thesis);

}  // namespace
}  // namespace dialgym::autoencoders
