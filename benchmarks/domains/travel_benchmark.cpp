// The travel plugin, beside the slot-filling one as a baseline. The tasks on Frames need DIALGYM_DATA.
#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>

#include "environment.hpp"

namespace {

using namespace dialgym::benchmarks;

constexpr std::string_view baseline = "demo/env3";

const char* get_plugin_path(std::string_view id) { return id == baseline ? BASELINE_PATH : PLUGIN_PATH; }

auto open_task(const char* id, benchmark::State& state) {
  const dg_domain_functions& abi = load_domain(get_plugin_path(id));
  const std::array<dg_setting, 2> settings{{{"error_rate", "0.15", 0.15}, {"leak_true_acts", "false", 0}}};
  const char* const directory = std::getenv("DIALGYM_DATA");
  dg_task* task = nullptr;
  dg_error error;
  if (abi.open_task(id, {settings.size(), settings.data()}, {directory == nullptr ? 0U : 1U, &directory}, &task,
                    &error) != DG_OK) {
    state.SkipWithMessage(error.message);
  }
  return std::unique_ptr<dg_task, void (*)(dg_task*)>(task, abi.close_task);
}

// Resets and the policy's own time are included.
void measure_steps(benchmark::State& state, const char* id, bool by_expert) {
  const auto task = open_task(id, state);
  if (!task) return;
  const dg_plugin& plugin = load_plugin(get_plugin_path(id));
  const auto found = std::ranges::find(std::span(plugin.extensions, plugin.extension_count),
                                       std::string_view(DG_EXTENSION_EXPERT), &dg_extension::id);
  const auto& expert = *static_cast<const dg_expert_functions*>(found->functions);
  Environment environment(load_domain(get_plugin_path(id)), task.get());
  for ([[maybe_unused]] auto iteration : state) by_expert ? environment.step(expert) : environment.step();
  state.SetItemsProcessed(state.iterations());
}

// From the import to the first observation.
void measure_startup(benchmark::State& state, const char* id) {
  for ([[maybe_unused]] auto iteration : state) {
    const auto task = open_task(id, state);
    if (!task) break;
    const Environment environment(load_domain(get_plugin_path(id)), task.get());
  }
}

const bool registered = [] {
  for (const char* id : {"demo/env3", "travel-demo/a", "travel/a", "travel/b", "travel/c"}) {
    benchmark::RegisterBenchmark(std::string("random_steps/") + id, measure_steps, id, false);
    benchmark::RegisterBenchmark(std::string("expert_steps/") + id, measure_steps, id, true);
  }
  for (const char* id : {"travel-demo/a", "travel/a"}) {
    benchmark::RegisterBenchmark(std::string("start_up/") + id, measure_startup, id)->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
