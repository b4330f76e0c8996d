#include "evaluation.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include <boost/scope/scope_fail.hpp>

#include "inference_pipeline.hpp"
#include "platform/runtime/support/parallel.hpp"
#include "rollout_collector.hpp"

namespace dialgym::host {

std::vector<DialogueRecord> evaluate_policy(const DialogueSystem& system, std::uint64_t run_seed, Split split,
                                            std::size_t count, std::size_t thread_count, RunListener* listener) {
  constexpr std::size_t block_size = RolloutCollector::env_count;
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<DialogueRecord> records(count);
  std::atomic<std::size_t> next_dialogue = 0;
  // Each worker has its own environments, and takes one block of dialogues after another.
  const std::size_t worker_count =
      std::min(thread_count == 0 ? get_core_count() : thread_count, (count / block_size) + 1);
  parallel_for(worker_count, thread_count, [&](std::size_t /*worker*/) {
    const boost::scope::scope_fail stop_other_workers([&] { next_dialogue = count; });
    RolloutCollector collector(system.task());
    InferencePipeline pipeline(system.encoder(), system.agent(), block_size);
    std::vector<DialogueRecord> block;
    for (std::size_t begin = 0; (begin = next_dialogue.fetch_add(block_size)) < count; block.clear()) {
      if (listener != nullptr && std::this_thread::get_id() == caller) {
        split == Split::test ? listener->on_test(begin, count) : listener->on_validation();
      }
      collector.collect_rollouts(pipeline, {run_seed, split, begin, std::min(count, begin + block_size)}, block);
      std::ranges::move(block, &records[begin]);
    }
  });
  return records;
}

}  // namespace dialgym::host
