#include "vector_env.hpp"

#include "platform/runtime/support/parallel.hpp"

namespace dialgym::host {
namespace {

// A smaller batch is finished before another thread wakes.
constexpr std::size_t min_parallel_commands = 128;
constexpr std::size_t commands_per_task = 16;
// The size of a domain's environment is unknown. This covers that of a slot-filling task, and a prefetch
// beyond an allocation is harmless.
constexpr std::size_t prefetched_env_bytes = 2304;

template <std::size_t ByteCount>
void prefetch_bytes(const void* start) {
  constexpr std::size_t cache_line_size = 64;
  for (std::size_t offset = 0; offset < ByteCount; offset += cache_line_size) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
}

}  // namespace

StepStorage::StepStorage(const TaskSpec& spec, std::size_t env_count)
    : observations_(env_count * spec.observation.width),
      rewards_(env_count),
      masks_(env_count * spec.actions.size()),
      done_(env_count),
      success_(env_count),
      failure_causes_(env_count, DG_NONE),
      buffers_{Rows<float>(observations_.data(), env_count, spec.observation.width),
               Rows<std::uint8_t>(masks_.data(), env_count, spec.actions.size()),
               rewards_,
               done_,
               success_,
               failure_causes_} {}

VectorEnv::VectorEnv(const Task& task, std::size_t env_count, std::size_t thread_count)
    : task_(&task), thread_count_(thread_count) {
  instances_.reserve(env_count);
  while (instances_.size() < env_count) instances_.emplace_back(task);
}

void VectorEnv::step(std::span<const EnvCommand> commands, const StepBuffers& output) {
  if (commands.size() < min_parallel_commands) return execute(commands, output);
  parallel_for_ranges(commands.size(), commands_per_task, thread_count_, [&](std::size_t begin, std::size_t end) {
    execute(commands.subspan(begin, end - begin), output);
  });
}

void VectorEnv::execute(std::span<const EnvCommand> commands, const StepBuffers& output) {
  for (std::size_t position = 0; position < commands.size(); ++position) {
    // The state of many environments does not fit in the cache, and its addresses are too irregular for the hardware.
    if (position + 2 < commands.size())
      prefetch_bytes<sizeof(EnvInstance)>(&instances_[commands[position + 2].env_index]);
    if (position + 1 < commands.size()) {
      const EnvInstance& next = instances_[commands[position + 1].env_index];
      __builtin_prefetch(next.mask_.data());
      __builtin_prefetch(std::to_address(next.record_.actions.words().end()));
      __builtin_prefetch(std::to_address(next.executed_actions_.words().end()));
      prefetch_bytes<prefetched_env_bytes>(next.handle_.get());
    }
    const auto& [env_index, operation] = commands[position];
    EnvInstance& instance = instances_[env_index];
    dg_outcome outcome{};
    if (const auto* reset = std::get_if<Reset>(&operation)) {
      instance.reset(reset->seed, output.get_view(env_index));
    } else {
      outcome = instance.step(std::get<ActionView>(operation), output.get_view(env_index));
    }
    output.rewards[env_index] = outcome.reward;
    output.done[env_index] = outcome.done ? 1 : 0;
    output.success[env_index] = instance.record().success ? 1 : 0;
    output.failure_causes[env_index] = instance.record().failure_cause;
  }
}

}  // namespace dialgym::host
