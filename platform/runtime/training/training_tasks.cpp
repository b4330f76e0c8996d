#include "training_tasks.hpp"

#include <algorithm>
#include <functional>

#include "platform/runtime/support/parallel.hpp"

namespace dialgym::host {

void TrainingTaskContext::collect_rollouts(ActionSource* source, DialogueRange range, std::size_t thread_count,
                                           std::vector<DialogueRecord>& records) {
  constexpr std::size_t block_size = RolloutCollector::env_count;
  const std::size_t max_workers = source != nullptr ? 1 : thread_count == 0 ? get_core_count() : thread_count;
  TrajectoryBuffer& buffer = learner_->buffer;
  for (std::size_t begin = range.begin; begin < range.end;) {
    const std::size_t worker_count = std::min(max_workers, (range.end - begin + block_size - 1) / block_size);
    while (workers_.size() < worker_count) {
      workers_.emplace_back(RolloutCollector(*task_),
                            InferencePipeline(learner_->system->encoder(), learner_->system->agent(), block_size));
    }
    parallel_for(worker_count, worker_count, [&](std::size_t index) {
      auto& [collector, pipeline] = workers_[index];
      const std::size_t first = begin + (index * block_size);
      collector.simulate_block(source != nullptr ? *source : pipeline,
                               {range.run_seed, range.split, first, std::min(range.end, first + block_size)},
                               buffer.get_optional_columns());
    });
    for (std::size_t index = 0; index < worker_count; ++index, begin += block_size) {
      workers_[index].collector.output_block(records, std::bind_front(&TrajectoryBuffer::add_dialogue, &buffer));
    }
  }
}

TrainingTasks::TrainingTasks(DialogueSystem& system) {
  for (const std::unique_ptr<DialogueSystem>& other : system.training_systems()) add_task(*other);
  if (contexts_.empty()) add_task(system);
  active_ = &learners_.front();
}

void TrainingTasks::add_task(DialogueSystem& system) {
  const auto found =
      std::ranges::find_if(learners_, [&](const Learner& learner) { return learner.system->has_same_shape(system); });
  Learner& learner = found == learners_.end() ? learners_.emplace_back(system) : *found;
  contexts_.emplace_back(system.task(), learner);
}

void TrainingTasks::activate(Learner& learner) {
  copy_state_to(*learner.system);
  active_ = &learner;
}

void TrainingTasks::restore(Learner& learner, std::string_view encoder_state, std::string_view policy_state) {
  learner.system->replace_state(encoder_state, policy_state);
  active_ = &learner;
}

void TrainingTasks::copy_state_to(DialogueSystem& destination) const {
  const DialogueSystem& source = *active_->system;
  if (&source != &destination) destination.replace_state(source.encoder().save(), source.agent().save());
}

}  // namespace dialgym::host
