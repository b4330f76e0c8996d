// Which of a run's training tasks each dialogue belongs to.
#pragma once

#include <algorithm>
#include <cstddef>

namespace dialgym::host {

// Round-robin in blocks over the dialogues begin..end-1. The tasks share evenly what does not fill a round of blocks.
struct TaskSchedule {
  struct Block {
    std::size_t task_index, end;
  };

  // Dialogues before `begin` belong to the first task.
  constexpr Block get_block(std::size_t dialogue) const {
    if (dialogue < begin || dialogue >= end) return {0, std::max(begin, dialogue)};
    const std::size_t remainder = (end - begin) % (task_count * block_size);
    if (dialogue < end - remainder) {
      const std::size_t block = (dialogue - begin) / block_size;
      return {block % task_count, begin + ((block + 1) * block_size)};
    }
    for (std::size_t task_index = 0;; ++task_index) {
      const std::size_t block_end = end - remainder + (remainder * (task_index + 1) / task_count);
      if (dialogue < block_end) return {task_index, block_end};
    }
  }

  std::size_t begin, end, task_count, block_size;
};

}  // namespace dialgym::host
