// Parallel loops, on oneTBB. Each uses at most `thread_count` threads (0 for every core), the calling one included,
// and returns when all calls of `body` have. If calls throw, one of their exceptions is rethrown. In a process
// that was forked after a parallel loop, they use only the calling thread.
#pragma once

#include <cstddef>
#include <functional>

namespace dialgym::host {

// The number of cores that this process may run on.
std::size_t get_core_count();

// Calls `body` once for each index from 0 to count - 1.
void parallel_for(std::size_t count, std::size_t thread_count, const std::function<void(std::size_t index)>& body);

// Calls `body` for disjoint ranges begin..end-1 that cover those indexes. A range of at most `grain_size` indexes is
// not split.
void parallel_for_ranges(std::size_t count, std::size_t grain_size, std::size_t thread_count,
                         const std::function<void(std::size_t begin, std::size_t end)>& body);

}  // namespace dialgym::host
