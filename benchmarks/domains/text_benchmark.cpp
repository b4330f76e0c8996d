// A text session on one thread, by CPU time: handcrafted's tool calls as JSON in, and the user's turns as text out.
// Items are turns; the time of resets is included. The tasks on real data need DIALGYM_DATA.
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/env/environment.hpp"
#include "platform/sessions/session_envs.hpp"
#include "platform/text/text_replay.hpp"

namespace {

using namespace dialgym;
using namespace dialgym::host;
using namespace dialgym::host::sessions;

constexpr std::uint64_t run_seed = 101;
constexpr std::size_t dialogue_count = 500;

struct Recording {
  std::vector<Command> commands;
  std::int64_t turn_count = 0;
};

// The expert runs before the measurement.
Recording record_commands(const TextInterface& text, bool has_searches) {
  Recording recording;
  Environment expert(text.task());
  Environment replica(text.task());
  for (std::size_t dialogue = 0; dialogue < dialogue_count; ++dialogue) {
    recording.commands.emplace_back(reset_command);
    for (Environment* environment : {&expert, &replica}) {
      environment->reset(get_dialogue_seed(run_seed, Split::training, dialogue));
    }
    for (; expert.running(); ++recording.turn_count) {
      expert.step(std::int32_t{DG_ACTION_EXPERT});
      const std::string_view act = expert.instance().read_turn_acts().system_act.text;
      for (const Json& call :
           has_searches ? convert_to_tool_calls(text, replica.instance(), act) : convert_to_act_calls(text, act)) {
        recording.commands.emplace_back(dump_json(call));
      }
      replica.step(act);
    }
  }
  return recording;
}

void measure_turns(benchmark::State& state, const std::string& id, bool has_searches) try {
  const Task task(open_registry().find_domain(id), id, {{"task.on_masked", "waste"}});
  const TextInterface text(task);
  const Recording recording = record_commands(text, has_searches);
  SessionEnvs envs(task, nullptr, 1, Autoreset::disabled, 1, &text);
  StreamScheduler scheduler(Split::training, 1);
  for ([[maybe_unused]] auto iteration : state) {
    scheduler.reseed(0, run_seed);
    for (const Command& command : recording.commands) {
      envs.validate_step({&command, 1}, {}, scheduler);
      envs.step({&command, 1}, {}, scheduler);
      if (envs.outcomes().tool_errors[0] != 0) throw std::runtime_error(envs.text_dialogue(0).observation());
    }
  }
  state.SetItemsProcessed(state.iterations() * recording.turn_count);
} catch (const BadInput& error) {
  state.SkipWithMessage(error.what());
}

const bool registered = [] {
  for (const std::string id :
       {"demo/env1", "cr/env3", "sfr/env3", "lap11/env3", "travel-demo/b", "multiwoz/strict", "multiwoz/noisy"}) {
    benchmark::RegisterBenchmark("acts_only/" + id, measure_turns, id, false);
    benchmark::RegisterBenchmark("with_searches/" + id, measure_turns, id, true);
  }
  return true;
}();

}  // namespace
