// The values of every prefix of a batch, against a plain LibTorch loop that draws the same random numbers.
#include <cmath>
#include <ctime>

#include <benchmark/benchmark.h>

#include "plain_rollouts.hpp"

namespace dialgym::cas_gan {
namespace {

struct Case {
  std::size_t tokens;
  std::int32_t max_turns;
  bool structured;
  std::size_t sequences, rollouts;
};

void roll_out(benchmark::State& state, Case sizes) {
  const Networks networks(sizes.tokens, sizes.max_turns, sizes.structured, {.units = 32, .graph = true, .window = 3},
                          {.widths = 5, .filters = 100});
  const std::vector<Sequence> samples = networks.generator.freeze().sample(1, sizes.sequences);
  double seconds = 0;
  double plain_seconds = 0;
  double equal_count = 0;
  double count = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const std::clock_t start = std::clock();
    const auto values = estimate_prefix_values(networks.generator.freeze(), networks.discriminator.freeze(),
                                               {sizes.rollouts}, samples, 2);
    const std::clock_t middle = std::clock();
    const auto plain = estimate_baseline_prefix_values(networks, sizes.rollouts, samples, 2);
    seconds += static_cast<double>(middle - start) / CLOCKS_PER_SEC;
    plain_seconds += static_cast<double>(std::clock() - middle) / CLOCKS_PER_SEC;
    for (const auto [actual, other] : std::views::zip(values | std::views::join, plain | std::views::join)) {
      equal_count += std::abs(actual - other) < 1e-5F ? 1 : 0;
      ++count;
    }
  }
  state.counters["seconds"] = {seconds, benchmark::Counter::kAvgIterations};
  state.counters["plain_seconds"] = {plain_seconds, benchmark::Counter::kAvgIterations};
  state.counters["times_as_fast"] = plain_seconds / seconds;
  // Rounding moves a few draws to a neighbouring token.
  state.counters["share_equal"] = equal_count / count;
}

BENCHMARK_CAPTURE(roll_out, dialogues, Case{40, 30, true, 16, 4})->Iterations(10)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(roll_out, oracle, Case{5000, 20, false, 64, 16})->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace dialgym::cas_gan
