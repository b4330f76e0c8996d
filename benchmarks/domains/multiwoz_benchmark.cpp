// The multiwoz plugin through its C ABI. It needs DIALGYM_DATA with convlab3/, which it imports itself.
#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>
#include <dialgym/abi/action_sets.h>
#include <dialgym/random_action_set.hpp>

#include "data_directory.hpp"
#include "environment.hpp"

namespace {

using namespace dialgym;
using namespace dialgym::benchmarks;

template <class Functions>
const Functions& find_extension(std::string_view id) {
  const dg_plugin& plugin = load_plugin(PLUGIN_PATH);
  const std::span extensions(plugin.extensions, plugin.extension_count);
  return *static_cast<const Functions*>(std::ranges::find(extensions, id, &dg_extension::id)->functions);
}

auto open_task(const char* id, benchmark::State& state) {
  const dg_domain_functions& abi = load_domain(PLUGIN_PATH);
  const std::array<dg_setting, 5> settings{{{"action_space", "multi_binary", 0},
                                            {"masks", "true", 1},
                                            {"booking_reference", "false", 0},
                                            {"reward", "evaluator", 0},
                                            {"error_rate", "-1", -1}}};
  const std::string directory = multiwoz::get_data_directory().value_or("");
  const char* const path = directory.c_str();
  dg_task* task = nullptr;
  dg_error error;
  if (abi.open_task(id, {settings.size(), settings.data()}, {1, &path}, &task, &error) != DG_OK) {
    state.SkipWithMessage(error.message);
  }
  return std::unique_ptr<dg_task, void (*)(dg_task*)>(task, abi.close_task);
}

// ConvLab-3's probe `random`: 1 to 5 allowed tuples. Resets and the policy's own time are included.
void measure_random_steps(benchmark::State& state, const char* id) {
  const auto task = open_task(id, state);
  if (!task) return;
  const dg_domain_functions& abi = load_domain(PLUGIN_PATH);
  const auto& action_sets = find_extension<dg_action_sets_functions>(DG_EXTENSION_ACTION_SETS);
  std::vector<float> observation(abi.spec(task.get())->observation->width);
  std::vector<std::uint8_t> mask(abi.spec(task.get())->action_count);
  const dg_view view{observation.data(), mask.data()};
  dg_env* env = nullptr;
  dg_error error;
  abi.create_env(task.get(), &env, &error);
  Random random(1);
  dg_outcome outcome{.done = true};
  for ([[maybe_unused]] auto iteration : state) {
    if (outcome.done) abi.reset(env, random(), view, &error);
    const RandomActionSet actions(mask, random);
    const ActionSet indexes = actions.get_indexes();
    std::int32_t nearest = DG_NONE;
    if (action_sets.step(env, indexes.data(), indexes.size(), view, &outcome, &nearest, &error) != DG_OK) std::abort();
  }
  abi.destroy_env(env);
  state.SetItemsProcessed(state.iterations());
}

void measure_expert_steps(benchmark::State& state, const char* id) {
  const auto task = open_task(id, state);
  if (!task) return;
  const auto& expert = find_extension<dg_expert_functions>(DG_EXTENSION_EXPERT);
  Environment environment(load_domain(PLUGIN_PATH), task.get());
  for ([[maybe_unused]] auto iteration : state) environment.step(expert);
  state.SetItemsProcessed(state.iterations());
}

// From the imported data to the first observation.
void measure_startup(benchmark::State& state, const char* id) {
  if (!open_task(id, state)) return;
  for ([[maybe_unused]] auto iteration : state) {
    const auto task = open_task(id, state);
    const Environment environment(load_domain(PLUGIN_PATH), task.get());
  }
}

const bool registered = [] {
  for (const char* id : {"multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"}) {
    benchmark::RegisterBenchmark(std::string("random_steps/") + id, measure_random_steps, id);
    benchmark::RegisterBenchmark(std::string("expert_steps/") + id, measure_expert_steps, id);
    benchmark::RegisterBenchmark(std::string("start_up/") + id, measure_startup, id)->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
