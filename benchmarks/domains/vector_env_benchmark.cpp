// VectorEnv::step on one thread, with random allowed actions and resets, by CPU time. The tasks on real data need
// DIALGYM_DATA.
#include <deque>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <dialgym/error.hpp>
#include <dialgym/random.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/env/environment.hpp"

namespace {

using namespace dialgym;
using namespace dialgym::host;

enum class Mode : std::uint8_t { by_index, by_act, with_belief };

struct RecordedDialogue {
  std::uint64_t seed;
  std::vector<std::int32_t> indexes{};
  std::vector<std::string> acts{};
};

// The policy runs before the measurement, and every mode plays the same dialogues.
std::vector<RecordedDialogue> record_dialogues(const Task& task) {
  constexpr std::size_t dialogue_count = 16384;
  std::vector<RecordedDialogue> dialogues;
  Environment environment(task);
  Random random(1);
  while (dialogues.size() < dialogue_count) {
    RecordedDialogue& dialogue = dialogues.emplace_back(random());
    for (environment.reset(dialogue.seed); environment.running();) {
      environment.instance().supply_belief(environment.buffers().get_view(0));
      std::size_t index = 0;
      while (environment.mask()[index = random.below(environment.mask().size())] == 0) {
      }
      dialogue.indexes.push_back(static_cast<std::int32_t>(index));
      environment.step(dialogue.indexes.back());
    }
    for (const ActionView act : environment.record().actions)
      dialogue.acts.emplace_back(std::get<std::string_view>(act));
    // Rounding the belief to float changes a few dialogues.
    if (!environment.play(dialogue.seed, dialogue.indexes)) dialogues.pop_back();
  }
  return dialogues;
}

// Each environment's commands, in the order of execution, so that reading them costs no cache miss.
class CommandSchedule {
 public:
  CommandSchedule(const Task& task, std::size_t env_count, Mode mode) : env_count_(env_count) {
    const std::vector<RecordedDialogue> dialogues = record_dialogues(task);
    std::vector<std::pair<const RecordedDialogue*, std::size_t>> positions(env_count);
    for (std::size_t index = 0, started_count = 0; index < command_count; ++index) {
      auto& [dialogue, turn] = positions[index % env_count];
      EnvCommand& command = commands_.emplace_back(index % env_count);
      if (dialogue == nullptr || turn == dialogue->indexes.size()) {
        dialogue = &dialogues[started_count++ % dialogues.size()];
        turn = 0;
        command.operation = Reset{dialogue->seed};
      } else if (mode == Mode::by_act) {
        command.operation = ActionView(acts_.emplace_back(dialogue->acts[turn++]));
      } else {
        command.operation = ActionView(dialogue->indexes[turn++]);
      }
    }
  }

  std::span<const EnvCommand> get_batch(std::size_t index) const {
    return std::span(commands_).subspan(index * env_count_ % command_count, env_count_);
  }

 private:
  static constexpr std::size_t command_count = 1 << 18;

  std::size_t env_count_;
  std::vector<EnvCommand> commands_;
  std::deque<std::string> acts_;
};

// Items are steps; the time of resets is included.
void measure_batches(benchmark::State& state, const std::string& id, Mode mode) try {
  const Task task(open_registry().find_domain(id), id);
  const auto env_count = static_cast<std::size_t>(state.range(0));
  const CommandSchedule schedule(task, env_count, mode);
  VectorEnv envs(task, env_count);
  const StepStorage storage(task.spec(), env_count);
  std::int64_t step_count = 0;
  for (std::size_t batch_index = 0; [[maybe_unused]] auto iteration : state) {
    const std::span<const EnvCommand> commands = schedule.get_batch(batch_index++);
    envs.step(commands, storage.buffers());
    for (const auto& [env_index, operation] : commands) {
      step_count += std::holds_alternative<Reset>(operation) ? 0 : 1;
      if (mode == Mode::with_belief) envs[env_index].supply_belief(storage.buffers().get_view(env_index));
    }
  }
  state.SetItemsProcessed(step_count);
} catch (const BadInput& error) {
  state.SkipWithMessage(error.what());
}

const bool registered = [] {
  for (const std::string id : {"cr/env3", "sfr/env3"}) {
    benchmark::RegisterBenchmark("by_index/" + id, measure_batches, id, Mode::by_index)->Arg(1)->Arg(256)->Arg(4096);
    benchmark::RegisterBenchmark("by_act/" + id, measure_batches, id, Mode::by_act)->Arg(1)->Arg(256);
    benchmark::RegisterBenchmark("with_belief/" + id, measure_batches, id, Mode::with_belief)->Arg(1);
  }
  return true;
}();

}  // namespace
