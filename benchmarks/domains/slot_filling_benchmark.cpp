// The slot-filling plugin through its C ABI, with the observation and the mask written at each step.
// The tasks on real data need DIALGYM_DATA.
#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <dialgym/random.hpp>

#include "domain_directory.hpp"
#include "environment.hpp"

namespace {

using dialgym::Random;
using namespace dialgym::benchmarks;
using namespace dialgym::slot_filling;

// Random words in the shape of the San Francisco restaurants, with `scale` times their rows and values.
DomainData make_scaled_domain(std::size_t scale) {
  Random random(1);
  const auto words = [&](std::size_t count) {
    Strings all;
    for (std::size_t index = 0; index < count * scale; ++index) {
      std::string& word = all.emplace_back(6 + random.below(14), ' ');
      for (char& character : word) character = static_cast<char>('a' + random.below(26));
    }
    return all;
  };
  DomainData data{
      .type = "restaurant",
      .informable = {{"name", words(242)},
                     {"price", words(96)},
                     {"allowedforkids", words(2)},
                     {"area", words(155)},
                     {"food", words(59)},
                     {"goodformeal", words(4)},
                     {"near", words(9)},
                     {"pricerange", words(3)}},
      .system_requestable = {"allowedforkids", "area", "food", "goodformeal", "near", "pricerange"},
      .rows = std::vector<Strings>(271 * scale),
  };
  const auto add_column = [&](const std::string& slot, const Strings& values) {
    data.requestable.push_back(slot);
    for (Strings& row : data.rows) row.push_back(values[random.below(1 + random.below(values.size()))]);
  };
  for (const auto& [slot, values] : data.informable) add_column(slot, values);
  for (const char* slot : {"addr", "phone", "postcode"}) add_column(slot, words(242));
  return data;
}

class Plugin {
 public:
  Plugin() {
    generated_.write("x1", make_scaled_domain(1));
    generated_.write("x10", make_scaled_domain(10));
  }

  auto open_task(const char* id, benchmark::State& state) const {
    const std::array<dg_setting, 2> settings{{{"error_rate", "-1", -1}, {"leak_true_acts", "false", 0}}};
    const std::array directories{generated_.path().c_str(), static_cast<const char*>(std::getenv("DIALGYM_DATA"))};
    dg_task* task = nullptr;
    dg_error error;
    if (abi.open_task(id, {settings.size(), settings.data()}, {directories[1] == nullptr ? 1U : 2U, directories.data()},
                      &task, &error) != DG_OK) {
      state.SkipWithMessage(error.message);
    }
    return std::unique_ptr<dg_task, void (*)(dg_task*)>(task, abi.close_task);
  }

  const dg_domain_functions& abi = load_domain(PLUGIN_PATH);

 private:
  DomainDirectory generated_;
};

// Resets and the policy's own time are included.
void measure_random_steps(benchmark::State& state, const char* id) {
  const Plugin plugin;
  const auto task = plugin.open_task(id, state);
  if (!task) return;
  Environment environment(plugin.abi, task.get());
  for ([[maybe_unused]] auto iteration : state) environment.step();
  state.SetItemsProcessed(state.iterations());
}

// From the files to the first observation.
void measure_startup(benchmark::State& state, const char* id) {
  const Plugin plugin;
  for ([[maybe_unused]] auto iteration : state) {
    const auto task = plugin.open_task(id, state);
    if (!task) break;
    const Environment environment(plugin.abi, task.get());
  }
}

const bool registered = [] {
  for (const char* id :
       {"demo/env3", "cr/env1", "cr/env3", "sfr/env1", "sfr/env3", "lap11/env3", "x1/env3", "x10/env3"}) {
    benchmark::RegisterBenchmark(std::string("random_steps/") + id, measure_random_steps, id);
  }
  for (const char* id : {"demo/env3", "cr/env1", "sfr/env3", "lap11/env3", "x1/env3", "x10/env3"}) {
    benchmark::RegisterBenchmark(std::string("start_up/") + id, measure_startup, id)->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
